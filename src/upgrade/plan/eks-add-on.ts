// On EKS, CoreDNS is an add-on, and EKS puts back an image that was set with kubectl.
import { referenceOf } from '../../image/reference.js';
import type { World } from '../../model/world.js';
import { shellWord } from '../../text/shell.js';
import type { TargetImage } from './target-image.js';

const ADD_ON_REPOSITORY = /\.amazonaws\.com(?:\.cn)?\/eks\/coredns$/;

/** Undefined for an image that the add-on does not install. Source: the Amazon EKS user guide. */
export function addOnCommands({ kind, image }: TargetImage, { kubernetes }: World): string[] | undefined {
  const { name = '', tag = '' } = referenceOf(image) ?? {};
  if (!ADD_ON_REPOSITORY.test(name)) return undefined;
  const update = (build: string) =>
    `aws eks update-addon --cluster-name "$CLUSTER" --addon-name coredns --addon-version ${build} --resolve-conflicts PRESERVE`;
  if (kind !== 'needs-suffix') return [update(shellWord(tag))];
  return [
    `aws eks describe-addon-versions --addon-name coredns --kubernetes-version 1.${kubernetes.minor}`,
    update('"$BUILD"'),
  ];
}
