package decide

import (
	"fmt"
	"slices"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	// DeployerAccount is the service account of custom deployers. Its rights also decide where tagImages may write.
	DeployerAccount = "deployer"

	labelPodType = "openshift.io/deployer-pod.type"
)

func attemptID(rc *corev1.ReplicationController, attempt int) string {
	return fmt.Sprintf("%s/%d", rc.UID, attempt)
}

// hookPod runs a command in the surroundings of one container of the new version.
func (h hooks) hookPod(name string, hook *openshift.LifecycleHook) *corev1.Pod {
	exec, template := hook.ExecNewPod, h.config.Spec.Template
	base := deployconfig.Container(template, exec.ContainerName)
	volumes := slices.DeleteFunc(slices.Clone(template.Spec.Volumes), func(v corev1.Volume) bool { return !slices.Contains(exec.Volumes, v.Name) })
	pod := h.newPod("hook-"+name, corev1.Container{
		Name:            "lifecycle",
		Image:           base.Image,
		ImagePullPolicy: base.ImagePullPolicy,
		Command:         exec.Command,
		WorkingDir:      base.WorkingDir,
		EnvFrom:         base.EnvFrom,
		Env:             override(base.Env, exec.Env),
		Resources:       corev1.ResourceRequirements{Limits: base.Resources.Limits, Requests: base.Resources.Requests},
		SecurityContext: base.SecurityContext,
		VolumeMounts:    slices.DeleteFunc(slices.Clone(base.VolumeMounts), func(m corev1.VolumeMount) bool { return !slices.Contains(exec.Volumes, m.Name) }),
	})
	pod.Labels[labelPodType] = "hook-" + name
	pod.Spec.Volumes, pod.Spec.SecurityContext = volumes, template.Spec.SecurityContext
	if hook.FailurePolicy == openshift.LifecycleHookFailurePolicyRetry {
		pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
	}
	return pod
}

func (h hooks) deployerPod() *corev1.Pod {
	strategy := h.config.Spec.Strategy
	pod := h.newPod("deploy", corev1.Container{
		Name:      "deployment",
		Image:     strategy.CustomParams.Image,
		Command:   strategy.CustomParams.Command,
		Env:       strategy.CustomParams.Environment,
		Resources: strategy.Resources,
	})
	pod.Spec.ServiceAccountName = DeployerAccount
	return pod
}

func (h hooks) newPod(suffix string, container corev1.Container) *corev1.Pod {
	strategy, template := h.config.Spec.Strategy, h.config.Spec.Template
	container.Env = override(container.Env, []corev1.EnvVar{
		{Name: "OPENSHIFT_DEPLOYMENT_NAME", Value: h.rc.Name},
		{Name: "OPENSHIFT_DEPLOYMENT_NAMESPACE", Value: h.rc.Namespace},
	})
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: h.rc.Namespace,
			Name:      h.rc.Name + "-" + suffix,
			Labels:    labels.Merge(strategy.Labels, labels.Set{openshift.DeployerPodForDeploymentLabel: h.rc.Name}),
			Annotations: labels.Merge(strategy.Annotations, labels.Set{
				openshift.DeploymentAnnotation:       h.rc.Name,
				openshift.DeploymentConfigAnnotation: h.dc.Name,
				plan.AttemptAnnotation:               attemptID(h.rc, h.Attempt),
			}),
			OwnerReferences: []metav1.OwnerReference{owner(h.dc)},
		},
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{container},
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(max(1, int64(h.deadline().Sub(h.now)/time.Second))),
			TerminationGracePeriodSeconds: new(int64(10)),
			NodeSelector:                  template.Spec.NodeSelector,
			ImagePullSecrets:              template.Spec.ImagePullSecrets,
		},
	}
}

// override keeps the order of base, since a variable can refer only to earlier ones.
func override(base, overrides []corev1.EnvVar) []corev1.EnvVar {
	env := slices.Clone(base)
	for _, variable := range overrides {
		found := false
		for i := range env {
			if env[i].Name == variable.Name {
				env[i], found = variable, true
			}
		}
		if !found {
			env = append(env, variable)
		}
	}
	return env
}
