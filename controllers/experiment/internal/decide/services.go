package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// ServiceNames returns the Services that an Experiment has or wants. They are found by name, since Argo Rollouts gives them no label.
func ServiceNames(experiment *v1alpha1.Experiment, sets []*appsv1.ReplicaSet) (names []string) {
	for _, status := range experiment.Status.TemplateStatuses {
		if status.ServiceName != "" {
			names = append(names, status.ServiceName)
		}
	}
	for _, template := range experiment.Spec.Templates {
		for _, rs := range sets {
			ours := rs.Annotations[v1alpha1.AnnotationExperimentTemplateName] == template.Name
			if ours && template.Service != nil && (!experiment.Status.Phase.Completed() || size(rs)+rs.Status.Replicas > 0) {
				names = append(names, cmp.Or(template.Service.Name, rs.Name))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// services keeps the Service of each template that asks for one.
type services struct{ *replicaSets }

func (s services) ensure(template v1alpha1.TemplateSpec, status *v1alpha1.TemplateStatus, rs *appsv1.ReplicaSet) error {
	ports := servicePorts(rs)
	if template.Service == nil {
		return nil
	}
	if len(ports) == 0 && s.weighted(template.Name) {
		return fmt.Errorf("template '%s' has a weight and can get no traffic, as its containers declare no port", template.Name)
	}
	if len(ports) == 0 {
		if status.Status == "" {
			s.events = append(s.events, plan.Event{Warning: true, Reason: "ServiceNotCreated",
				Message: fmt.Sprintf("Template '%s' gets no Service, as its containers declare no port", template.Name)})
		}
		return nil
	}
	wanted := &corev1.Service{
		ObjectMeta: s.child(cmp.Or(template.Service.Name, rs.Name)),
		Spec:       corev1.ServiceSpec{Selector: rs.Spec.Template.Labels, Ports: ports},
	}
	wanted.Annotations = s.origin(template.Name)
	service := cmp.Or(named[*corev1.Service](s.Services, wanted.Name), named[*corev1.Service](s.Namesakes, wanted.Name))
	switch {
	case service == nil:
		s.Add(creation(wanted, fmt.Sprintf("template %q asks for a Service", template.Name)))
	case !metav1.IsControlledBy(service, s.Experiment) && s.leaving(service):
		return awaitedService(service.Name)
	case !metav1.IsControlledBy(service, s.Experiment) || service.Annotations[v1alpha1.AnnotationExperimentTemplateName] != template.Name:
		return fmt.Errorf("the Service %s already exists, and is not that of template '%s'", service.Name, template.Name)
	case !maps.Equal(service.Spec.Selector, wanted.Spec.Selector):
		repointed := service.DeepCopy()
		repointed.Spec.Selector = wanted.Spec.Selector
		s.Before(plan.Patch{From: service, To: repointed}, "it must select the pods of ReplicaSet "+rs.Name)
	}
	status.ServiceName, status.PodTemplateHash = wanted.Name, rs.Labels[v1alpha1.LabelPodTemplateHash]
	return nil
}

// awaitedService is the name of a Service that its present owner is about to give up.
type awaitedService string

func (a awaitedService) Error() string {
	return "Waiting for the name of the Service " + string(a) + " to be free"
}

// leaving reports a Service that is being deleted, or whose Experiment is over. A Rollout runs one Experiment at a time,
// so another of the same Rollout is about to be.
func (s services) leaving(service *corev1.Service) bool {
	return service.DeletionTimestamp != nil || slices.ContainsFunc(s.ServiceOwners, func(owner *v1alpha1.Experiment) bool {
		theirs := metav1.GetControllerOfNoCopy(owner)
		return metav1.IsControlledBy(service, owner) && (owner.Name == "" || owner.DeletionTimestamp != nil || owner.Spec.Terminate ||
			owner.Status.Phase.Completed() || s.gates() && theirs != nil && theirs.UID == metav1.GetControllerOfNoCopy(s.Experiment).UID)
	})
}

func servicePorts(rs *appsv1.ReplicaSet) (ports []corev1.ServicePort) {
	for _, container := range rs.Spec.Template.Spec.Containers {
		for _, port := range container.Ports {
			ports = append(ports, corev1.ServicePort{
				Name: port.Name, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP), Port: port.ContainerPort, TargetPort: intstr.FromInt32(port.ContainerPort),
			})
		}
	}
	for i, port := range ports {
		if port.Name == "" && len(ports) > 1 {
			ports[i].Name = fmt.Sprintf("%s-%d", strings.ToLower(string(port.Protocol)), port.Port)
		}
	}
	return ports
}

// deleteUnused deletes a template's Service with its pods, or when the spec no longer asks for it.
func (s services) deleteUnused() {
	for _, service := range s.Services {
		name := service.Annotations[v1alpha1.AnnotationExperimentTemplateName]
		if metav1.IsControlledBy(service, s.Experiment) && service.DeletionTimestamp == nil && !s.serves(name, service.Name) {
			s.Before(plan.Delete{Object: service}, "its template's pods are gone, or the spec no longer asks for it")
		}
	}
	for i, status := range s.Status.TemplateStatuses {
		if !s.serves(status.Name, status.ServiceName) {
			s.Status.TemplateStatuses[i].ServiceName, s.Status.TemplateStatuses[i].PodTemplateHash = "", ""
		}
	}
}

func (s services) serves(templateName, serviceName string) bool {
	template, rs := s.template(templateName), s.sets[templateName]
	return rs != nil && template.Service != nil && serviceName == cmp.Or(template.Service.Name, rs.Name) && (s.active(templateName) || size(rs) > 0)
}
