package apptest

import (
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// Metadata returns an object's metadata in YAML. A name that ends in "-" is a generateName, and annotations
// lack Argo CD's prefix, as in "hook: PreSync" or "sync-wave: 1".
func Metadata(name string, annotations ...string) string {
	field, entries := "name", make([]string, len(annotations))
	if strings.HasSuffix(name, "-") {
		field = "generateName"
	}
	for i, annotation := range annotations {
		key, value, _ := strings.Cut(annotation, ": ")
		entries[i] = fmt.Sprintf("argocd.argoproj.io/%s: %q", key, value)
	}
	return fmt.Sprintf("{%s: %s, annotations: {%s}}", field, name, strings.Join(entries, ", "))
}

// ConfigMap returns a manifest with one key, "value". See Metadata for the annotations.
func ConfigMap(name, value string, annotations ...string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: %s\ndata: {value: %q}\n", Metadata(name, annotations...), value)
}

// Job returns the manifest of a Job that no controller runs, so that it lasts until FinishJob.
func Job(name string, annotations ...string) string {
	return fmt.Sprintf(`---
apiVersion: batch/v1
kind: Job
metadata: %s
spec: {managedBy: example.com/test, template: {spec: {restartPolicy: Never, containers: [{name: job, image: job}]}}}
`, Metadata(name, annotations...))
}

// Read reads an object of the destination namespace.
func (a *App) Read(name string, into client.Object) error {
	return a.Bed.Client.Get(a.T.Context(), client.ObjectKey{Namespace: a.Namespace, Name: name}, into)
}

// Value returns the value of a ConfigMap in the destination namespace, or "" if there is no such ConfigMap.
func (a *App) Value(name string) string {
	a.T.Helper()
	var cm corev1.ConfigMap
	testbed.Must(a.T, client.IgnoreNotFound(a.Read(name, &cm)))
	return cm.Data["value"]
}

// WaitValue waits until Value returns want.
func (a *App) WaitValue(name, want string) {
	a.T.Helper()
	testbed.Eventually(a.T, fmt.Sprintf("ConfigMap %s to hold %q", name, want), func() error {
		if got := a.Value(name); got != want {
			return fmt.Errorf("%q; %w", got, unwanted{a.Get()})
		}
		return nil
	})
}

// WaitJob waits for a Job that has not finished, and whose name starts with prefix.
func (a *App) WaitJob(prefix string) (found *batchv1.Job) {
	a.T.Helper()
	testbed.Eventually(a.T, "Job "+prefix, func() error {
		var jobs batchv1.JobList
		testbed.Must(a.T, a.Bed.Client.List(a.T.Context(), &jobs, client.InNamespace(a.Namespace)))
		for _, job := range jobs.Items {
			if strings.HasPrefix(job.Name, prefix) && len(job.Status.Conditions) == 0 && job.DeletionTimestamp == nil {
				found = &job
				return nil
			}
		}
		return unwanted{a.Get()}
	})
	return found
}

// FinishJob ends the Job that WaitJob returns.
func (a *App) FinishJob(prefix string, succeed bool) *batchv1.Job {
	a.T.Helper()
	job := a.WaitJob(prefix)
	testbed.Must(a.T, a.Bed.FinishJob(a.T.Context(), job, succeed))
	return job
}
