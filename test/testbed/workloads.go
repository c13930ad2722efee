package testbed

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/eno/executor"
)

// FinishJob stands in for the Job controller and a node, in a cluster that has neither.
func (c *Cluster) FinishJob(ctx context.Context, job *batchv1.Job, succeed bool) error {
	patch, now := client.MergeFrom(job.DeepCopy()), metav1.Now()
	conditions := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
	if job.Status.StartTime = &now; succeed {
		conditions = []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
		job.Status.CompletionTime, job.Status.Succeeded = &now, 1
	}
	for _, kind := range conditions {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Message: "ended by the test"})
	}
	return c.Client.Status().Patch(ctx, job, patch)
}

// DeliverOutput stands in for a synthesis' pod whose synthesizer has written stdout.
func (c *Cluster) DeliverOutput(ctx context.Context, pod *corev1.Pod, stdout []byte) error {
	packed, err := executor.Pack(stdout)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	patch := client.MergeFrom(secret.DeepCopy())
	secret.Data = map[string][]byte{executor.OutputKey: packed}
	return c.Client.Patch(ctx, secret, patch)
}
