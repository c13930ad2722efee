package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A fact is a tag on a node. The UI knows some by their names.
type fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// network is what the UI draws traffic from: an Ingress to its TargetRefs, and a Service to the Pods with its TargetLabels.
type network struct {
	TargetLabels map[string]string            `json:"targetLabels,omitempty"`
	TargetRefs   []ref                        `json:"targetRefs,omitempty"`
	Labels       map[string]string            `json:"labels,omitempty"`
	Addresses    []corev1.LoadBalancerIngress `json:"ingress,omitempty"`
	Links        []string                     `json:"externalURLs,omitempty"`
}

func (n *node) describe(obj *unstructured.Unstructured) {
	if revision := cmp.Or(apply.Annotation(obj, "deployment.kubernetes.io/revision"), apply.Annotation(obj, "rollout.argoproj.io/revision")); revision != "" {
		n.Facts = append(n.Facts, fact{"Revision", "Rev:" + revision})
	}
	n.Network.Links = decide.Links(obj)
	switch obj.GroupVersionKind() {
	case pods:
		n.Images, n.Network.Labels = compare.Images(obj), obj.GetLabels()
		n.Facts = append(n.Facts, podFacts(as[corev1.Pod](obj))...)
	case revisions:
		n.Facts = append(n.Facts, fact{"Revision", fmt.Sprint("Rev:", obj.Object["revision"])})
	case services:
		service := as[corev1.Service](obj)
		n.Network.TargetLabels, n.Network.Addresses = service.Spec.Selector, service.Status.LoadBalancer.Ingress
	case networkingv1.SchemeGroupVersion.WithKind("Ingress"):
		n.Network.route(as[networkingv1.Ingress](obj))
	}
}

// as converts an object that the API server has validated as a T.
func as[T any](obj *unstructured.Unstructured) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
	return typed
}

func (n *network) route(ingress *networkingv1.Ingress) {
	target := func(backend *networkingv1.IngressBackend) {
		if backend == nil || backend.Service == nil {
			return
		}
		if service := (ref{Kind: "Service", Namespace: ingress.Namespace, Name: backend.Service.Name}); !slices.Contains(n.TargetRefs, service) {
			n.TargetRefs = append(n.TargetRefs, service)
		}
	}
	target(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		for _, path := range cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{}).Paths {
			target(&path.Backend)
		}
	}
	for _, address := range ingress.Status.LoadBalancer.Ingress {
		n.Addresses = append(n.Addresses, corev1.LoadBalancerIngress{IP: address.IP, Hostname: address.Hostname})
	}
}

func podFacts(pod *corev1.Pod) []fact {
	ready, restarts := 0, 0
	for _, container := range pod.Status.ContainerStatuses {
		if restarts += int(container.RestartCount); container.Ready {
			ready++
		}
	}
	facts := []fact{{"Status Reason", podState(pod)}, {"Node", pod.Spec.NodeName}, {"Containers", fmt.Sprintf("%d/%d", ready, len(pod.Spec.Containers))}}
	if restarts > 0 {
		facts = append(facts, fact{"Restart Count", strconv.Itoa(restarts)})
	}
	return facts
}

// podState names what most needs a user's attention.
func podState(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodSucceeded {
		return "Completed"
	}
	if pod.DeletionTimestamp != nil && pod.Status.Phase != corev1.PodFailed {
		return "Terminating"
	}
	if trouble := firstTrouble(pod.Status.InitContainerStatuses); trouble != "" {
		return "Init:" + trouble
	}
	return cmp.Or(pod.Status.Reason, firstTrouble(pod.Status.ContainerStatuses), string(pod.Status.Phase))
}

func firstTrouble(containers []corev1.ContainerStatus) string {
	for _, container := range containers {
		switch state := container.State; {
		case state.Waiting != nil && state.Waiting.Reason != "PodInitializing":
			return state.Waiting.Reason
		case state.Terminated != nil && state.Terminated.ExitCode != 0:
			return cmp.Or(state.Terminated.Reason, "Error")
		}
	}
	return ""
}
