// What a real CoreDNS replied, in the form in which it leaves the lab.
import { z } from 'zod';

const reply = z.object({
  /** Left out where no reply came. */
  rcode: z.string().optional(),
  /** The answer section. */
  records: z.array(z.object({ type: z.string(), data: z.string() })),
  /** The name in the question section, and those of the answer section. */
  owners: z.array(z.string()).optional(),
  /** Set if the reply is a mock upstream's: who was asked what. */
  receipt: z.string().optional(),
});

export type Reply = z.infer<typeof reply>;

/** For each Corefile that was tried, the replies to its questions, or why CoreDNS ended. */
export const observations = z.array(
  z.union([z.object({ replies: z.array(reply) }), z.object({ error: z.string() })]),
);

export type Observation = z.infer<typeof observations>[number];

/** `replies` are the first Corefile's. They are left out if it does not start. */
export const pairObservations = z.array(
  z.object({
    replies: z.array(reply).optional(),
    differences: z.array(
      z.object({ question: z.string(), before: z.array(z.string()), after: z.array(z.string()) }),
    ),
  }),
);

export type PairObservation = z.infer<typeof pairObservations>[number];

export const SILENCE: Reply = { records: [] };

/** The owner of the additional record that carries a receipt. */
export const RECEIPT_NAME = 'receipt.invalid';

export const receiptFor = (upstream: string, type: string, name: string): string =>
  `${upstream} ${type} ${name.toLowerCase()}`;
