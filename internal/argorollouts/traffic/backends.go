package traffic

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// backends is a list of {name, namespace, port, weight}, the shape that Gateway API and Traefik share.
type backends []node

// shares counts only the Services of a Rollout's namespace.
func (b backends) shares(namespace string) shares {
	return shares{list: b, is: func(backend node, service string) bool {
		return backend.text("name") == service && cmp.Or(backend.text("namespace"), namespace) == namespace
	}}
}

// find returns the entry for a Service of the Rollout, or nil.
func (b backends) find(d desired, service string) node {
	return b.shares(d.rollout.Namespace).find(service)
}

// restored gives back the weights of Services that the Rollout no longer splits between.
func (b backends) restored(d desired, added *additions) backends {
	return b.shares(d.rollout.Namespace).restored(added, slices.DeleteFunc(added.pairs(), func(had pair) bool { return had.services == d.services() }))
}

// splits reports whether both of the Rollout's Services are in the list.
func (b backends) splits(d desired) bool {
	return b.find(d, d.services().stable) != nil && b.find(d, d.services().canary) != nil
}

// experimentServices returns those whose ports weigh may need.
func (o *Objects) experimentServices(d desired) (queries []Query) {
	for _, experiment := range o.inputs.Experiments {
		for _, template := range experiment.Status.TemplateStatuses {
			if experiment.Status.Phase == v1alpha1.AnalysisPhaseRunning && template.AvailableReplicas > 0 {
				queries = append(queries, Query{Ref: Ref{serviceKind, d.key(template.ServiceName)}})
			}
		}
	}
	return queries
}

// weigh returns the list with the desired weights and experiments. Other entries stay as they are.
func (b backends) weigh(e *Editor, d desired, added *additions) (backends, error) {
	canary := b.find(d, d.services().canary)
	canary["weight"] = int64(d.Weight)
	b.find(d, d.services().stable)["weight"] = int64(d.stableWeight())
	if d.diverts() {
		added.note(pair{services: d.services()}.entry())
	}
	var experiments backends
	for _, experiment := range d.Experiments {
		service, err := get[*corev1.Service](e.objects, Ref{serviceKind, d.key(experiment.ServiceName)})
		if err != nil {
			return nil, err
		}
		backend := canary.clone()
		backend["name"], backend["weight"] = service.Name, int64(experiment.Weight)
		// An experiment's Service has the containers' ports, which the canary's may map to others.
		ports := service.Spec.Ports
		if len(ports) > 0 && !slices.ContainsFunc(ports, func(port corev1.ServicePort) bool { return int64(port.Port) == canary.number("port") }) {
			backend["port"] = int64(ports[0].Port)
		}
		added.note(serviceEntry(service.Name))
		experiments = append(experiments, backend)
	}
	return replaceOwn(b, added.namesService, experiments, len(b)), nil
}
