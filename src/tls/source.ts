export interface ServingCertificate {
  /** PEM. */
  readonly cert: string;
  readonly key: string;
  readonly notAfter: Date;
}

export interface CertificateSource {
  /**
   * Resolves with the first certificate, then calls `onChange` with each later one. It rejects, with one
   * line that names the cause and the fix, only for a fault that waiting cannot mend.
   */
  start(onChange: (certificate: ServingCertificate) => void): Promise<ServingCertificate>;
  stop(): void;
}

export type CertificateOrigin =
  | { readonly kind: 'files'; readonly certFile: string; readonly keyFile: string }
  | { readonly kind: 'local'; readonly directory: string }
  | {
      readonly kind: 'secret';
      readonly namespace: string;
      readonly secret: string;
      readonly service: string;
      /** The name of both the validating and the mutating webhook configuration. */
      readonly webhookConfiguration: string;
    };
