package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

const (
	// AttemptLabel marks the pods and Secrets of this controller. Eno's own pods have all the other labels.
	AttemptLabel = "flotilla.dev/synthesis"

	executorContainer = "executor"
	binDir            = "/flotilla/bin"
	inputDir          = "/flotilla/input"
	outputDir         = "/flotilla/output"
	tokenDir          = "/var/run/secrets/kubernetes.io/serviceaccount"
	nonRoot           = int64(65532)
)

// What the CRD fills in for a Synthesizer that gives no time limits. Eno stopped enforcing both fields, so
// synthesizers that take longer exist, and only a value that someone chose is a limit.
const (
	schemaExecTimeout = 10 * time.Second
	SchemaPodTimeout  = 2 * time.Minute
)

// timeout limits one attempt.
func (o Observed) timeout() time.Duration {
	if limit := o.Synthesizer.Spec.PodTimeout; chosen(limit, SchemaPodTimeout) {
		return limit.Duration
	}
	return o.PodTimeout
}

func chosen(limit *metav1.Duration, schemaDefault time.Duration) bool {
	return limit != nil && limit.Duration > 0 && limit.Duration != schemaDefault
}

// attemptName names the pod and the Secret of a synthesis.
func attemptName(record *enov1.Synthesis) string {
	return "synthesis-" + record.UUID
}

// attemptMeta is the metadata of the in-flight synthesis' pod and Secret.
func (o Observed) attemptMeta() metav1.ObjectMeta {
	comp, record := o.Composition, o.Composition.Status.InFlightSynthesis
	return metav1.ObjectMeta{Namespace: o.Namespace, Name: attemptName(record), Labels: map[string]string{
		AttemptLabel:                           record.UUID,
		enov1.Prefix + "synthesis-uuid":        record.UUID,
		enov1.Prefix + "composition-name":      labelValue(comp.Name),
		enov1.Prefix + "composition-namespace": comp.Namespace,
		enov1.Prefix + "synthesizer-name":      labelValue(o.Synthesizer.Name),
		"app.kubernetes.io/managed-by":         "eno",
	}}
}

func labelValue(name string) string {
	return strings.TrimRight(name[:min(len(name), validation.LabelValueMaxLength)], ".-")
}

// newPod returns the pod of the in-flight synthesis. The synthesizer runs as an init container, so it has
// ended, with all of its processes, before the one container that has a token starts.
func (o Observed) newPod() *corev1.Pod {
	comp, synth := o.Composition, o.Synthesizer
	overrides, name := synth.Spec.PodOverrides, attemptName(comp.Status.InFlightSynthesis)
	install := o.ownContainer("install", "install", binDir+"/flotilla")
	install.VolumeMounts = []corev1.VolumeMount{{Name: "bin", MountPath: binDir}}
	deliver := o.ownContainer("deliver", "deliver", outputDir, o.Namespace, name)
	deliver.VolumeMounts = []corev1.VolumeMount{
		{Name: "output", MountPath: outputDir, ReadOnly: true},
		{Name: "token", MountPath: tokenDir, ReadOnly: true},
	}
	pod := &corev1.Pod{
		ObjectMeta: o.attemptMeta(),
		Spec: corev1.PodSpec{
			InitContainers:                []corev1.Container{install, synthesizerContainer(comp, synth)},
			Containers:                    []corev1.Container{deliver},
			Volumes:                       volumes(name),
			ServiceAccountName:            o.ServiceAccount,
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(int64(o.timeout().Seconds()) + 2),
			TerminationGracePeriodSeconds: new(int64(1)),
			Affinity:                      overrides.Affinity,
			SecurityContext: &corev1.PodSecurityContext{
				RunAsUser: new(nonRoot), RunAsGroup: new(nonRoot), RunAsNonRoot: new(true),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	ours := maps.Clone(pod.Labels)
	maps.Copy(pod.Labels, overrides.Labels)
	maps.Copy(pod.Labels, ours)
	pod.Annotations = maps.Clone(overrides.Annotations)
	return pod
}

func (o Config) ownContainer(name string, args ...string) corev1.Container {
	return corev1.Container{
		Name: name, Image: o.ExecutorImage, ImagePullPolicy: corev1.PullIfNotPresent,
		Args:            append([]string{"executor"}, args...),
		SecurityContext: confined(),
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: apiresource.MustParse("10m"), corev1.ResourceMemory: apiresource.MustParse("32Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: apiresource.MustParse("256Mi")},
		},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

func synthesizerContainer(comp *enov1.Composition, synth *enov1.Synthesizer) corev1.Container {
	args := []string{"executor", "run", inputDir, outputDir}
	if chosen(synth.Spec.ExecTimeout, schemaExecTimeout) {
		args = append(args, "--exec-timeout="+synth.Spec.ExecTimeout.Duration.String())
	}
	args = append(args, "--")
	if len(synth.Spec.Command) == 0 {
		args = append(args, "synthesize")
	}
	for _, word := range synth.Spec.Command {
		args = append(args, literal(word))
	}
	return corev1.Container{
		Name: executorContainer, Image: synth.Spec.Image,
		Command: []string{binDir + "/flotilla"}, Args: args,
		Env:             environment(comp, synth),
		Resources:       synth.Spec.PodOverrides.Resources,
		SecurityContext: confined(),
		VolumeMounts: []corev1.VolumeMount{
			{Name: "bin", MountPath: binDir, ReadOnly: true},
			{Name: "input", MountPath: inputDir, ReadOnly: true},
			{Name: "output", MountPath: outputDir},
		},
	}
}

func environment(comp *enov1.Composition, synth *enov1.Synthesizer) []corev1.EnvVar {
	fixed := []corev1.EnvVar{
		{Name: "COMPOSITION_NAME", Value: comp.Name},
		{Name: "COMPOSITION_NAMESPACE", Value: comp.Namespace},
		{Name: "SYNTHESIS_UUID", Value: comp.Status.InFlightSynthesis.UUID},
		{Name: "IMAGE", Value: synth.Spec.Image},
	}
	env := slices.Clone(fixed)
	for _, v := range comp.Spec.SynthesisEnv {
		if !slices.ContainsFunc(fixed, func(f corev1.EnvVar) bool { return f.Name == v.Name }) {
			env = append(env, corev1.EnvVar{Name: v.Name, Value: literal(v.Value)})
		}
	}
	return env
}

// literal keeps the kubelet from expanding $(NAME) and $$, both of which shell scripts are full of.
func literal(text string) string {
	return strings.ReplaceAll(text, "$", "$$")
}

func confined() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		ReadOnlyRootFilesystem:   new(true),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

func volumes(secret string) []corev1.Volume {
	token := &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}}},
	}}
	// The output may hold Secrets, so it stays off the node's disk.
	output := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: new(apiresource.MustParse("4Mi"))}
	return []corev1.Volume{
		{Name: "bin", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: "input", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}}},
		{Name: "output", VolumeSource: corev1.VolumeSource{EmptyDir: output}},
		{Name: "token", VolumeSource: corev1.VolumeSource{Projected: token}},
	}
}

// imageOf returns the Synthesizer's image as it was when the pod was made. The container's own image will
// not do, as admission webhooks rewrite that.
func imageOf(pod *corev1.Pod) string {
	for _, c := range pod.Spec.InitContainers {
		if i := slices.IndexFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == "IMAGE" }); i >= 0 && c.Name == executorContainer {
			return c.Env[i].Value
		}
	}
	return ""
}

// problemOf says what has gone wrong with a pod, which may be nil, or nothing.
func problemOf(pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := c.State.Terminated; ended != nil && ended.ExitCode != 0 {
			message := fmt.Sprintf("container %s ended with %s (exit code %d)", c.Name, cmp.Or(ended.Reason, "Error"), ended.ExitCode)
			if c.Name != executorContainer && ended.Message != "" {
				message += ": " + strings.TrimSpace(ended.Message)
			}
			return message
		}
		if stuck := c.State.Waiting; stuck != nil && stuck.Message != "" {
			return fmt.Sprintf("container %s: %s: %s", c.Name, stuck.Reason, stuck.Message)
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return fmt.Sprintf("%s: %s", c.Reason, c.Message)
		}
	}
	return strings.TrimSpace(pod.Status.Reason + " " + pod.Status.Message)
}
