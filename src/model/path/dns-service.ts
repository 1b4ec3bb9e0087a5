import type { Service, Workload } from '../../kube/kinds/index.js';
import { type Container, portNumber } from '../../kube/pod-template.js';
import type { World } from '../world.js';

export interface ServicePort {
  readonly service: Service;
  readonly port: number;
  readonly protocol: string;
  /** The port in the pod. */
  readonly target: number | undefined;
}

export const selects = ({ namespace, selector }: Service, workload: Workload): boolean =>
  namespace === workload.namespace &&
  selector.size > 0 &&
  [...selector].every(([key, value]) => workload.pod.labels.get(key) === value);

export const servicesSelecting = (workload: Workload, { objects }: World): Service[] =>
  objects.ofKind('Service').filter((service) => selects(service, workload));

export const servicePorts = (services: readonly Service[], container: Container): ServicePort[] =>
  services.flatMap((service) =>
    service.ports.map(({ port, protocol, targetPort }) => ({
      service,
      port,
      protocol,
      target: portNumber(targetPort, container),
    })),
  );
