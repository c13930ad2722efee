package testbed

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PlayAnnotation tells a simulated pod how to act. Its value is one of
//
//	ready    runs and is ready: the default with restartPolicy Always
//	succeed  ends with code 0: the default otherwise
//	fail     ends with code 1
//	unready  runs, and never gets ready
//	manual   is left alone, for the test to write its status
//
// with an optional delay, as in "ready-3s" or "fail-500ms". Without the
// annotation, a container's variable SANDBOX_PLAY and then the first image's
// tag are read in the same way. Annotating a running pod changes its course.
//
// The StandIn level obeys "unready" and "manual" in a pod template.
const PlayAnnotation = "sandbox.flotilla.dev/play"

const simulatedNodes = 3

//go:embed stages.yaml.tmpl
var stagesTemplate string

func (c *Cluster) simulateNodes(ctx context.Context, kubeconfig string) error {
	// kwok's own templates use the usual delimiters.
	tmpl, err := template.New("").Delims("<%", "%>").Parse(stagesTemplate)
	if err != nil {
		return err
	}
	var stages strings.Builder
	if err := tmpl.Execute(&stages, PlayAnnotation); err != nil {
		return err
	}
	if err := os.WriteFile(c.path("stages.yaml"), []byte(stages.String()), 0o600); err != nil {
		return err
	}
	for i := range simulatedNodes {
		name := fmt.Sprintf("node-%d", i)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux",
		}}}
		if err := c.Client.Create(ctx, node); err != nil {
			return err
		}
	}
	kwok, err := c.runComponent(ctx, "kwok", "--kubeconfig", kubeconfig, "--config", c.path("stages.yaml"),
		"--manage-all-nodes", "--cidr=10.244.0.1/16", "--node-lease-duration-seconds=0", "-v=WARN")
	if err != nil {
		return err
	}
	return kwok.Await(ctx, func() error { return c.NodeReady(ctx, "node-0") })
}

// NodeReady returns an error unless the node is ready.
func (c *Cluster) NodeReady(ctx context.Context, name string) error {
	var node corev1.Node
	if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return err
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return nil
		}
	}
	return fmt.Errorf("node %s has conditions %v", name, node.Status.Conditions)
}
