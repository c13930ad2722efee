package rolloutmodel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// checkAtRest checks what must hold whenever the controller has nothing left to do.
func (m *model) checkAtRest(s *State) error {
	if s.Rollout == nil {
		return checkGivenBack(s, nil, "")
	}
	valid := m.spec.valid(s)
	if refused := s.Rollout.Status.Condition(v1alpha1.RolloutInvalidSpec) != nil; refused == valid {
		return fmt.Errorf("R3: the status is wrong on whether the Rollout is valid: it is %t", valid)
	}
	if valid {
		m.served, m.unsure = m.spec, false
	}
	if m.stable == "" || m.unsure {
		return nil
	}
	traffic := s.traffic(m.served.shape)
	err := cmp.Or(m.checkAbort(s, traffic), m.checkService(s, traffic), m.checkRoles(s))
	if err != nil || !valid {
		return err
	}
	router := m.spec.router
	if m.spec.blueGreen {
		router = ""
	}
	if _, ready := s.pods(m.stable); ready > 0 || m.spec.replicas == 0 {
		err = checkGivenBack(s, m.spec.serviceNames(), router)
	}
	return cmp.Or(err, m.checkWorkload(s))
}

func (m *model) halfReady(s *State) bool {
	_, ready := s.pods(m.stable)
	return ready*2 >= m.spec.replicas && s.replicaSet(m.stable) != nil
}

func (m *model) checkAbort(s *State, traffic []share) error {
	status := s.Rollout.Status
	if m.aborted[m.current] {
		if !status.Abort {
			return errors.New("R2: an abort is lost")
		}
		if slices.ContainsFunc(s.Runs, running) || slices.ContainsFunc(traffic, func(sh share) bool { return sh.to == experimentService }) && s.replicaSet(m.stable) != nil {
			return errors.New("R2: an analysis or an Experiment goes on after the abort")
		}
	}
	for _, image := range []string{"v1", "v2", "v3", "v4"} {
		if !m.aborted[image] || !slices.ContainsFunc(traffic, func(sh share) bool { return sh.to != experimentService && s.reaches(sh, image) }) {
			continue
		}
		stable, _ := s.pods(m.stable)
		aborted, _ := s.pods(image)
		switch {
		case m.halfReady(s):
			return fmt.Errorf("R2: an aborted revision has traffic: %s, by %+v", image, traffic)
		case image != m.current:
		case !strings.Contains(status.Message, "stable"):
			return errors.New("R2: the status does not say why aborted pods have traffic")
		case m.quota && s.replicaSet(m.stable) != nil && stable < *s.replicaSet(m.stable).Spec.Replicas &&
			stable*2 < m.spec.replicas && int(stable+aborted) == len(s.Pods) && m.spec.scaleDown == "":
			return errors.New("R2: aborted pods make no room for the stable ones")
		}
	}
	if active, _ := s.selector("active"); m.served.blueGreen && m.halfReady(s) && m.spec.replicas > 0 && active != "" && s.image(active) != m.stable {
		switch image := s.image(active); {
		case image != m.current && !m.spec.paused:
			return fmt.Errorf("R1: a superseded revision is active: %s", image)
		case image == m.current && !m.ordered && !m.mayRollBackTo(image):
			return m.checkGates(image, count(m.spec.manual), count(m.spec.preAnalysis), 0)
		}
	}
	return nil
}

// checkService checks that the stable revision has the pods for its traffic, and that no traffic goes to nothing.
func (m *model) checkService(s *State, traffic []share) error {
	stable, n := s.replicaSet(m.stable), m.spec.replicas
	if stable == nil || m.spec.paused && len(s.Pods) == 0 {
		return nil
	}
	var total, pods int32
	for _, rs := range s.ReplicaSets {
		pods += *rs.Spec.Replicas
	}
	size, in := *stable.Spec.Replicas, m.served
	if m.spec.restartAt != nil && !m.spec.restartAt.Equal(s.Rollout.Status.RestartedAt) && size == n+1 {
		size = n
	}
	whole := in.blueGreen || in.routed() && !in.dynamic || size == pods
	if whole && size != n || pods < n && !in.routed() {
		return fmt.Errorf("R3: the Rollout does not follow replicas: it wants %d", n)
	}

	_, ready := s.pods(m.stable)
	for _, sh := range traffic {
		hash, exists := s.destination(sh)
		if !sh.header {
			total += int32(sh.weight)
		}
		switch {
		case sh.weight < 0:
			return fmt.Errorf("R3: a weight is negative: %+v", traffic)
		case sh.to == experimentService:
			if !slices.ContainsFunc(s.Experiments, func(e *v1alpha1.Experiment) bool { return !e.Status.Phase.Completed() }) && m.spec.valid(s) {
				return errors.New("R4: an Experiment that has ended has traffic")
			}
		case exists && hash == hashOf(stable) && !sh.header && int64(size)*100 < int64(n)*sh.weight:
			return fmt.Errorf("R3: the stable revision is too small for its traffic: %+v", traffic)
		case !exists && sh.to == "canary" && !sh.subset && ready > 0:
			return errors.New("R3: traffic goes to a canary Service that is missing")
		case exists && ready > 0 && n > 0 && !s.reaches(sh, "") && s.image(hash) != m.current && m.spec.valid(s) && !m.spec.paused:
			return fmt.Errorf("R3: traffic goes to no pod while stable ones are ready: %+v", sh)
		}
	}
	if len(traffic) > 0 && total != 100 {
		return fmt.Errorf("R3: the weights do not add up: %+v", traffic)
	}
	return nil
}

func (m *model) checkRoles(s *State) error {
	if !m.spec.roles || s.replicaSet(m.stable) == nil {
		return nil
	}
	live := m.stable
	if active, _ := s.selector("active"); m.served.blueGreen && s.image(active) != "" {
		live = s.image(active)
	}
	for _, pod := range s.Pods {
		want := map[string]string{m.current: "new"}
		if want[live] = "live"; pod.Role != want[pod.Image] {
			return fmt.Errorf("R3: a pod has the wrong role: %s of %s has %q", pod.Name, pod.Image, pod.Role)
		}
	}
	return nil
}

// checkWorkload checks that the Deployment makes up for the pods that the Rollout lacks, until that has once had them all.
func (m *model) checkWorkload(s *State) error {
	deployment, ok := s.Objects[Key{"Deployment", Name}].(*appsv1.Deployment)
	_, ready := s.pods(m.stable)
	if !ok || m.workloadPods == 0 || m.spec.replicas == 0 || m.previous != "" || s.replicaSet(m.stable) == nil {
		return nil
	}
	want := m.workloadPods
	if m.spec.scaleDown == "progressively" && ready > 0 {
		want = min(want, m.spec.replicas-ready)
	}
	if have := *deployment.Spec.Replicas; have < want {
		return fmt.Errorf("R3: the Deployment has too few pods: %d, want %d", have, want)
	}
	return nil
}

// checkGivenBack checks every Service and router but those in use.
func checkGivenBack(s *State, services []string, router string) error {
	for _, name := range serviceNames() {
		if hash, _ := s.selector(name); hash != "" && !slices.Contains(services, name) {
			return fmt.Errorf("R4: a Service still selects a revision: %s", name)
		}
	}
	if router != nginx && s.Objects[Key{"Ingress", Name + "-nginx-canary"}] != nil {
		return errors.New("R4: the canary Ingress is left")
	}
	for _, name := range routers() {
		if name == router {
			continue
		}
		for _, key := range routeKeys(name) {
			if object := s.Objects[key]; object != nil {
				for annotation := range object.GetAnnotations() {
					if !strings.HasSuffix(annotation, "/actions.root") {
						return fmt.Errorf("R4: an annotation is left: %s on %v", annotation, key)
					}
				}
			}
		}
		shares := s.shares(name)
		if len(shares) > 1 || len(shares) == 1 && (shares[0].weight != 100 || shares[0].to != "stable" && name != pingPong) {
			return fmt.Errorf("R4: weights or rules are left: %s has %+v", name, shares)
		}
	}
	for _, name := range []string{"stable", "canary"} {
		if hash, _ := s.destination(share{to: name, subset: true}); hash != "" && router != subsets {
			return fmt.Errorf("R4: a subset still selects a revision: %s", name)
		}
	}
	return nil
}

// checkReleased checks the end of a release in which nothing is wrong any more.
func (m *model) checkReleased(s *State) error {
	all, ready := s.pods(m.spec.image)
	switch {
	case s.Rollout.Status.Phase != v1alpha1.RolloutPhaseHealthy || m.stable != m.spec.image:
		return errors.New("the release does not end")
	case ready != m.spec.replicas || all != ready || len(s.Pods) != int(all):
		return errors.New("the pods are not the template's alone")
	case slices.ContainsFunc(s.Runs, running):
		return errors.New("an analysis goes on")
	}
	for _, sh := range s.traffic(m.spec.shape) {
		if hash, _ := s.destination(sh); sh.header || sh.weight != 100 || sh.to != Name && s.image(hash) != m.stable {
			return fmt.Errorf("traffic does not all go to the stable revision: %+v", sh)
		}
	}
	return nil
}
