import type { RequestOptions } from 'node:https';

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: unknown;
  /** `application/json` unless given. */
  readonly contentType?: string;
  /** `application/json` unless given. */
  readonly accept?: string;
  /** Retries happen inside it. */
  readonly deadlineMs?: number;
}

export interface StreamRequest extends Pick<ApiRequest, 'path' | 'accept'> {
  /** Ends the stream. Once the server has answered, nothing else limits how long it lasts. */
  readonly signal: AbortSignal;
  /** Each line is handed over as a string, as for a pod's log. */
  readonly isText?: boolean;
}

export type ApiResult =
  | {
      readonly ok: true;
      readonly body: unknown;
      readonly warnings: readonly string[];
      /** Of the body's text. */ readonly size?: number;
    }
  | {
      readonly ok: false;
      /** Undefined when no answer came. */
      readonly status: number | undefined;
      /** One line that names the cause. For a 403 it names the missing permission. */
      readonly reason: string;
      /** The server's own words, without the request. */
      readonly message?: string;
      /** How long the server asked to be left alone. */
      readonly retryAfterMs?: number;
    };

/** The Kubernetes API. A call never throws and never outlives its deadline. */
export interface KubeApi {
  request(request: ApiRequest): Promise<ApiResult>;
  /**
   * A GET whose answer is one JSON value a line, such as a watch. It resolves when the stream is over: as ok,
   * with no body, if the server or the signal ended it.
   */
  stream(request: StreamRequest, onLine: (value: unknown) => void): Promise<ApiResult>;
  /** The address and the current credentials, for a call that is no plain request. It may throw. */
  transport(): Promise<{ readonly server: string; readonly options: RequestOptions }>;
  close(): void;
}
