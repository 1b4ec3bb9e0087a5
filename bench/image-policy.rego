# As much of the job as a general policy engine can do: the registry and the version of the image.
package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": count(refused) == 0},
}

refused contains container.image if {
	some container in input.request.object.spec.template.spec.containers
	not startswith(container.image, "registry.k8s.io/coredns/coredns:v1.12.")
}
