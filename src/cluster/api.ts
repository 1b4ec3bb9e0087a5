export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH';
  readonly path: string;
  readonly body?: unknown;
  /** `application/json` unless given. */
  readonly contentType?: string;
  readonly deadlineMs?: number;
}

export type ApiResult =
  | { readonly ok: true; readonly body: unknown; readonly warnings: readonly string[] }
  | {
      readonly ok: false;
      /** Undefined when no answer came. */
      readonly status: number | undefined;
      /** One line that names the cause. For a 403 it names the missing permission. */
      readonly reason: string;
    };

/** The Kubernetes API. A call never throws and never outlives its deadline. */
export interface KubeApi {
  request(request: ApiRequest): Promise<ApiResult>;
  close(): void;
}
