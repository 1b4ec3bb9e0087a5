export const EXIT = { fine: 0, denied: 1, badInput: 2 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

/** Bad usage or unreadable input. The message names the cause and the fix, and is all that is printed. */
export class InputError extends Error {}
