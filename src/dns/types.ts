import type { DnsRecord } from '../corefile/config.js';
import type { Position, Word } from '../corefile/words.js';
import type { IpAddress } from '../go/net.js';
import type { AddressSet } from './address-set.js';

/** Where a question is sent. */
export interface Destination {
  /** Undefined for the server's own address, which is not in the objects. */
  readonly ip: IpAddress | undefined;
  readonly port: number;
  /** As in a server block's key. Plain DNS is `dns`. */
  readonly scheme: string;
}

export interface Question {
  /** In lower case, with the final dot. */
  readonly name: string;
  readonly type: string;
  readonly class: string;
  readonly protocol: 'udp' | 'tcp';
  readonly clients: AddressSet;
  readonly destination: Destination;
  /** A denial rests on it, so it may take far more steps than the others. */
  readonly isDecisive?: boolean;
  /** The last rule that changed its name, type or class. */
  readonly rewrittenAt?: Position;
}

/** An address outside the server that leads back to it, as a Service's does. */
export interface Alias {
  readonly ip: IpAddress;
  readonly port: number;
  readonly targetPort: number;
  /** The server binds this very address, so nothing translates it on the way. */
  readonly isOwn?: boolean;
  /** Such as `the DNS Service kube-dns`. */
  readonly label: string;
}

/** What the Corefile does not say about the place where the server runs. */
export interface Surroundings {
  readonly aliases?: readonly Alias[];
  /** The name servers in its /etc/resolv.conf, where they are known. */
  readonly resolvers?: readonly IpAddress[];
  /** Who else may listen on its loopback addresses. By default, a neighbour on the ports that it leaves free. */
  readonly loopback?: 'private' | 'neighbours' | 'host';
  /** The variables that stand for its own address, as they are written. */
  readonly ownHosts?: readonly string[];
  /** The addresses that it may send from. */
  readonly ownAddresses?: AddressSet | undefined;
  /** The namespace of the pod that asks. Without it, `autopath` is followed for a pod in any. */
  readonly clientNamespace?: string;
  /** Names that no Service or stored record has. The model reads neither, and takes any other name to exist. */
  readonly isAbsent?: (name: string) => boolean;
}

/** Something that the objects cannot decide, and that an outcome rests on. */
export interface Doubt {
  /**
   * - `client`: only some of the clients get this outcome.
   * - `plugin`: a plugin or an expression that is not modelled lets the question through.
   * - `data`: a file that cannot be read lists the name, or does not.
   * - `address`: an address is, or is not, this server's.
   * - `upstream`: the forwarder picks this one of its upstreams.
   * - `standby`: an earlier upstream has failed.
   */
  readonly about: 'client' | 'plugin' | 'data' | 'address' | 'upstream' | 'standby';
  /** A clause, such as `the acl treats clients differently`. */
  readonly reason: string;
  readonly at?: Position | undefined;
}

/** Why a question gets no data. Rules choose their advice by it. */
export type Cause =
  | 'no-listener'
  | 'no-zone'
  | 'no-view'
  | 'end-of-chain'
  | 'no-fallthrough'
  | 'no-such-name'
  | 'hidden-namespace'
  | 'missing-file'
  | 'broken-cname'
  | 'bad-name'
  | 'bad-record'
  | 'configured';

export type Ending =
  | {
      readonly outcome: 'answered';
      /** Undefined where they are not in the Corefile or its files. */
      readonly records?: readonly DnsRecord[] | undefined;
      /** It is looked up in data that the model does not read, and may turn out not to exist. With `records`, that is so of their CNAME's target. */
      readonly isLookup?: boolean;
      /** The Service that `kubernetes` looks for, as `name.namespace`. */
      readonly service?: string | undefined;
    }
  | {
      readonly outcome: 'forwarded';
      readonly to: readonly string[];
      /** A later upstream is asked only when those before it fail. */
      readonly isInOrder?: boolean;
      /** Every upstream is a port of this server's own on which nothing listens. */
      readonly isUnheard?: boolean;
    }
  | { readonly outcome: 'rcode'; readonly rcode: string; readonly cause: Cause }
  | { readonly outcome: 'dropped'; readonly cause: Cause }
  /** `cycle` holds the upstreams that it goes round by. It is empty where one forward only retries. */
  | { readonly outcome: 'loops'; readonly cycle: readonly Word[] }
  /** `isOverLimit`: it is the Corefile's size that keeps the question from being followed. */
  | { readonly outcome: 'unknown'; readonly reason: string; readonly isOverLimit?: boolean };

/** The line that ends a question's way. The server itself, not a plugin, may end it. */
export interface Decider {
  readonly plugin?: string | undefined;
  readonly at?: Position | undefined;
}

export type Outcome = Ending &
  Decider & {
    /** As it was by then. */
    readonly question: Question;
    readonly doubts: readonly Doubt[];
    /** The reply repeats the rewritten question instead of the one asked, and a careful client rejects it. */
    readonly hasWrongQuestion?: boolean;
    /** Its records have the rewritten name instead of the one asked, and glibc discards them. */
    readonly keepsNewName?: boolean;
  };

export interface TraceStep extends Decider {
  /** A whole sentence. */
  readonly step: string;
}

export type Answer = Outcome & {
  readonly trace: readonly TraceStep[];
  /** Every way that the question can end. Where they differ, the outcome is `unknown`. */
  readonly possibilities: readonly Outcome[];
};
