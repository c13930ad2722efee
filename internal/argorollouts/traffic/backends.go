package traffic

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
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
func (b backends) find(p plan, service string) node {
	return b.shares(p.rollout.Namespace).find(service)
}

// restored gives back the weights of Services that the Rollout no longer splits between.
func (b backends) restored(p plan, added *ledger) backends {
	return b.shares(p.rollout.Namespace).restored(added, slices.DeleteFunc(added.pairs(), func(had pair) bool { return had.services == p.services() }))
}

// splits reports whether both of the Rollout's Services are in the list.
func (b backends) splits(p plan) bool {
	return b.find(p, p.services().stable) != nil && b.find(p, p.services().canary) != nil
}

// weigh returns the list with the plan's weights and experiments. Other entries stay as they are.
func (b backends) weigh(ctx context.Context, e *editor, p plan, added *ledger) (backends, error) {
	canary := b.find(p, p.services().canary)
	canary["weight"] = int64(p.Weight)
	b.find(p, p.services().stable)["weight"] = int64(p.stableWeight())
	if p.diverts() {
		added.note(pair{services: p.services()}.entry())
	}
	var experiments backends
	for _, experiment := range p.Experiments {
		var service corev1.Service
		if err := e.read(ctx, p.key(experiment.ServiceName), &service); err != nil {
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
