package analysisrun

// A Secret's value never enters a Job, where those who may not read Secrets would see it. The kubelet fills it in.

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// A secretVariable is the environment variable that stands for an argument from a Secret.
type secretVariable struct {
	name string
	ref  v1alpha1.SecretKeyRef
}

// marker holds the variable's place in a text. It has nothing that the kubelet or JSON treats specially.
func (v secretVariable) marker() string { return "{{" + v.name + "}}" }

func (v secretVariable) in(text string) bool { return strings.Contains(text, v.marker()) }

// expandJob fills in the arguments of a job metric, with references in place of Secrets.
func expandJob(source v1alpha1.Metric, run *v1alpha1.AnalysisRunSpec) (*v1alpha1.JobMetric, error) {
	var variables []secretVariable
	values, err := ArgValues(run.Args, func(ref v1alpha1.SecretKeyRef) (string, error) {
		variable := secretVariable{fmt.Sprint("FLOTILLA_SECRET_", len(variables)), ref}
		variables = append(variables, variable)
		return variable.marker(), nil
	})
	if err != nil {
		return nil, err
	}
	metric, err := values.ExpandMetric(*source.DeepCopy(), ArgumentRoom(run))
	if err != nil || len(variables) == 0 {
		return metric.Provider.Job, err
	}
	pod := &metric.Provider.Job.Spec.Template.Spec
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			referToSecrets(&containers[i], variables)
		}
	}
	rest, err := json.Marshal(metric.Provider.Job)
	text := string(rest)
	if i := slices.IndexFunc(variables, func(v secretVariable) bool { return v.in(text) }); i >= 0 {
		return nil, fmt.Errorf("provider.job can use key '%s' of Secret '%s' only in a container's command, args or env values",
			variables[i].ref.Key, variables[i].ref.Name)
	}
	return metric.Provider.Job, err
}

// referToSecrets turns markers into $(NAME). It defines the variables first, as a value sees only those before it.
func referToSecrets(container *corev1.Container, variables []secretVariable) {
	var texts []*string
	for _, list := range [][]string{container.Command, container.Args} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for i := range container.Env {
		texts = append(texts, &container.Env[i].Value)
	}
	var env []corev1.EnvVar
	for _, v := range variables {
		used := false
		for _, text := range texts {
			if v.in(*text) {
				*text, used = v.referIn(*text), true
			}
		}
		if used {
			env = append(env, corev1.EnvVar{Name: v.name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: v.ref.Name}, Key: v.ref.Key,
			}}})
		}
	}
	container.Env = append(env, container.Env...)
}

// dollar matches what the kubelet reads as one piece: an escaped dollar, a reference, or a lone dollar.
var dollar = regexp.MustCompile(`\$(\$|\([^)]*\))?`)

// referIn escapes the dollars that would swallow the reference, such as that of a shell's $(command) around it.
func (v secretVariable) referIn(text string) string {
	text = dollar.ReplaceAllStringFunc(text, func(piece string) string {
		if piece == "$" || v.in(piece) {
			return strings.ReplaceAll(piece, "$", "$$")
		}
		return piece
	})
	return strings.ReplaceAll(text, v.marker(), "$("+v.name+")")
}
