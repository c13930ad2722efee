package rolloutmodel

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Times are short, so that a real cluster can keep up.
const (
	pauseSeconds    = 8
	delaySeconds    = 4
	deadlineSeconds = 20
)

// shape is the part of a spec that says where traffic goes.
type shape struct {
	blueGreen bool
	router    string
}

// spec is what the user has asked for.
type spec struct {
	shape
	image    string
	replicas int32
	steps    []string
	// surge and unavailable are negative when they are left to their defaults, and so is abortDelay.
	surge, unavailable, abortDelay int32
	// scaleDown is empty without a workloadRef.
	scaleDown string
	restartAt *metav1.Time
	// mistake is "step" or "strategy" for a spec that is invalid.
	mistake string

	paused, services, dynamic, background, window, deadlineAbort, roles bool
	manual, preAnalysis, postAnalysis, smallPreview                     bool
}

func (m *model) drawSpec() {
	m.spec = spec{
		shape: shape{m.chance(25), m.drawRouter()}, image: "v1", replicas: pick[int32](m, 1, 1, 2, 3, 4, 4, 5, 8), steps: m.drawSteps(),
		surge: pick[int32](m, -1, -1, 0, 1, 2), unavailable: pick[int32](m, -1, -1, 0, 1, 2), abortDelay: pick[int32](m, -1, -1, 0, delaySeconds),
		scaleDown: pick(m, "", "", "", "", "", "never", "onsuccess", "progressively"),
		services:  m.chance(50), dynamic: m.chance(50), background: m.chance(40), window: m.chance(40), deadlineAbort: m.chance(30), roles: m.chance(25),
		manual: m.chance(50), preAnalysis: m.chance(50), postAnalysis: m.chance(50), smallPreview: m.chance(30),
	}
	if m.spec.surge == 0 && m.spec.unavailable == 0 {
		m.spec.unavailable = 1
	}
}

func (m *model) drawRouter() string {
	if m.CRDs {
		return pick(m, "", "", "", nginx, alb, pingPong, traefik, gateway, istio, subsets)
	}
	return pick(m, "", nginx, alb, pingPong)
}

func (m *model) drawSteps() (steps []string) {
	for range m.random.IntN(4) {
		steps = append(steps, pick(m, "10", "25", "50", "75", "100", "50", "header", "scale"), pick(m, "pause", "pause", "wait", "wait", "analysis", "experiment"))
	}
	return steps
}

func (s spec) String() string {
	type plain spec
	return fmt.Sprintf("%+v", plain(s))
}

func (s spec) routed() bool { return !s.blueGreen && s.router != "" }

// names returns the objects that the Rollout cannot do without.
func (s spec) names() (keys []Key) {
	for _, name := range s.serviceNames() {
		keys = append(keys, Key{"Service", name})
	}
	if s.routed() {
		keys = append(keys, routeKeys(s.router)...)
	}
	if s.blueGreen && (s.preAnalysis || s.postAnalysis) || !s.blueGreen && slices.Contains(s.steps, "analysis") {
		keys = append(keys, Key{"AnalysisTemplate", "check"})
	}
	if !s.blueGreen && s.background {
		keys = append(keys, Key{"AnalysisTemplate", "watch"})
	}
	if s.scaleDown != "" {
		keys = append(keys, Key{"Deployment", Name})
	}
	return keys
}

// serviceNames has the stable or active Service first.
func (s spec) serviceNames() []string {
	switch {
	case s.blueGreen:
		return []string{"active", "preview"}
	case s.router == pingPong:
		return []string{"ping", "pong"}
	case s.router == subsets || s.router == "" && !s.services:
		return nil
	}
	return []string{"stable", "canary"}
}

func (s spec) valid(state *State) bool {
	return s.mistake == "" && !slices.ContainsFunc(s.names(), func(key Key) bool { return state.Objects[key] == nil })
}

// limits returns maxSurge and maxUnavailable as the docs define them.
func (s spec) limits() (surge, unavailable int32) {
	if surge = s.surge; surge < 0 {
		surge = (s.replicas + 3) / 4
	}
	if unavailable = s.unavailable; unavailable < 0 {
		unavailable = s.replicas / 4
	}
	if surge == 0 && unavailable == 0 && !s.blueGreen {
		unavailable = 1
	}
	return surge, unavailable
}

func appLabels() map[string]string { return map[string]string{"app": Name} }

func (s spec) template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		// The annotation keeps a simulated node from starting the pod.
		ObjectMeta: metav1.ObjectMeta{Labels: appLabels(), Annotations: map[string]string{"sandbox.flotilla.dev/play": "unready"}},
		Spec:       corev1.PodSpec{TerminationGracePeriodSeconds: new(int64), Containers: []corev1.Container{{Name: Name, Image: s.image}}},
	}
}

func (s spec) deployment(replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: Name}, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: appLabels()}, Template: s.template(),
	}}
}

func (s spec) rolloutSpec() v1alpha1.RolloutSpec {
	out := v1alpha1.RolloutSpec{
		Replicas: new(s.replicas), Paused: s.paused, RestartAt: s.restartAt, Selector: &metav1.LabelSelector{MatchLabels: appLabels()},
		ProgressDeadlineSeconds: new(int32(deadlineSeconds)), ProgressDeadlineAbort: s.deadlineAbort,
	}
	if s.scaleDown == "" {
		out.Template = s.template()
	} else {
		out.WorkloadRef = &v1alpha1.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Name: Name, ScaleDown: s.scaleDown}
	}
	if s.window {
		out.RollbackWindow = &v1alpha1.RollbackWindowSpec{Revisions: 3}
	}
	switch {
	case s.mistake == "strategy", s.mistake != "" && s.blueGreen:
		out.Strategy.BlueGreen, out.Strategy.Canary = s.blueGreenStrategy(), s.canaryStrategy()
	case s.blueGreen:
		out.Strategy.BlueGreen = s.blueGreenStrategy()
	default:
		out.Strategy.Canary = s.canaryStrategy()
	}
	return out
}

func optional(n int32) *int32 {
	if n < 0 {
		return nil
	}
	return &n
}

func amount(n int32) *intstr.IntOrString {
	if n < 0 {
		return nil
	}
	return new(intstr.FromInt32(n))
}

func analysis(template string, wanted bool) *v1alpha1.RolloutAnalysis {
	if !wanted {
		return nil
	}
	return &v1alpha1.RolloutAnalysis{Templates: []v1alpha1.AnalysisTemplateRef{{TemplateName: template}}}
}

func (s spec) role(name string) *v1alpha1.PodTemplateMetadata {
	if !s.roles {
		return nil
	}
	return &v1alpha1.PodTemplateMetadata{Labels: map[string]string{"role": name}}
}

func (s spec) blueGreenStrategy() *v1alpha1.BlueGreenStrategy {
	out := &v1alpha1.BlueGreenStrategy{
		ActiveService: "active", PreviewService: "preview", AutoPromotionEnabled: new(!s.manual), MaxUnavailable: amount(s.unavailable),
		PrePromotionAnalysis: analysis("check", s.preAnalysis), PostPromotionAnalysis: analysis("check", s.postAnalysis),
		ScaleDownDelaySeconds: new(int32(delaySeconds)), AbortScaleDownDelaySeconds: optional(s.abortDelay),
		ActiveMetadata: s.role("live"), PreviewMetadata: s.role("new"),
	}
	if s.smallPreview {
		out.PreviewReplicaCount = new(int32(1))
	}
	return out
}

func (s spec) canaryStrategy() *v1alpha1.CanaryStrategy {
	out := &v1alpha1.CanaryStrategy{
		MaxSurge: amount(s.surge), MaxUnavailable: amount(s.unavailable), StableMetadata: s.role("live"), CanaryMetadata: s.role("new"), Steps: s.canarySteps(),
	}
	if s.background {
		out.Analysis = &v1alpha1.RolloutAnalysisBackground{RolloutAnalysis: *analysis("watch", true)}
	}
	if names := s.serviceNames(); s.router == pingPong {
		out.PingPong = &v1alpha1.PingPongSpec{PingService: "ping", PongService: "pong"}
	} else if names != nil && !s.blueGreen {
		out.StableService, out.CanaryService = names[0], names[1]
	}
	if s.router == "" {
		return out
	}
	out.TrafficRouting, out.DynamicStableScale, out.AbortScaleDownDelaySeconds = routing(s.router), s.dynamic, optional(s.abortDelay)
	if !s.dynamic {
		out.ScaleDownDelaySeconds = new(int32(delaySeconds))
	}
	return out
}

// canarySteps leaves out those that the router cannot do.
func (s spec) canarySteps() (steps []v1alpha1.CanaryStep) {
	var weight int32
	for _, word := range s.steps {
		var step v1alpha1.CanaryStep
		switch word {
		case "pause":
			step.Pause = &v1alpha1.RolloutPause{}
		case "wait":
			step.Pause = &v1alpha1.RolloutPause{Duration: amount(pauseSeconds)}
		case "analysis":
			step.Analysis = analysis("check", true)
		case "experiment":
			side := v1alpha1.RolloutExperimentTemplate{Name: experimentService, SpecRef: v1alpha1.CanarySpecRef}
			if s.router != "" && s.router != nginx && weight <= 90 {
				side.Weight = new(int32(10))
			}
			step.Experiment = &v1alpha1.RolloutExperimentStep{Duration: "1m", Templates: []v1alpha1.RolloutExperimentTemplate{side}}
		case "header":
			if s.router == "" || s.router == nginx || s.router == traefik {
				continue
			}
			step.SetHeaderRoute = &v1alpha1.SetHeaderRoute{
				Name: "testers", Match: []v1alpha1.HeaderRoutingMatch{{HeaderName: "x-user", HeaderValue: &v1alpha1.StringMatch{Exact: "qa"}}},
			}
		case "scale":
			if s.router == "" {
				continue
			}
			step.SetCanaryScale = &v1alpha1.SetCanaryScale{Replicas: new(int32(1))}
		default:
			weight = intstr.Parse(word).IntVal
			step.SetWeight = new(weight)
		}
		steps = append(steps, step)
	}
	if s.mistake == "step" {
		steps = append(steps, v1alpha1.CanaryStep{SetWeight: new(int32(101))})
	}
	return steps
}

func routing(router string) *v1alpha1.RolloutTrafficRouting {
	out := &v1alpha1.RolloutTrafficRouting{ManagedRoutes: []v1alpha1.ManagedRoute{{Name: "testers"}}}
	switch router {
	case nginx:
		out.Nginx = &v1alpha1.NginxTrafficRouting{StableIngress: router}
	case alb, pingPong:
		out.ALB = &v1alpha1.ALBTrafficRouting{Ingress: router, RootService: "root", ServicePort: 80}
	case traefik:
		out.Traefik = &v1alpha1.TraefikTrafficRouting{WeightedTraefikServiceName: router}
	case gateway:
		out.Plugins = map[string]json.RawMessage{"argoproj-labs/gatewayAPI": []byte(`{"httpRoute":"` + router + `"}`)}
	default:
		out.Istio = &v1alpha1.IstioTrafficRouting{VirtualService: &v1alpha1.IstioVirtualService{Name: router, Routes: []string{"main"}}}
		if router == subsets {
			out.Istio.DestinationRule = &v1alpha1.IstioDestinationRule{Name: router, StableSubsetName: "stable", CanarySubsetName: "canary"}
		}
	}
	return out
}
