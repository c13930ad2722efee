package testbed

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ControlPlaneUser is kept out of the audit log.
const ControlPlaneUser = "control-plane"

// Run starts a program that ends with the cluster and logs to NAME.log in its folder.
func (c *Cluster) Run(name string, cmd *exec.Cmd) (*Process, error) {
	p, err := StartProcess(cmd, c.path(name+".log"))
	if err == nil {
		c.onStop(p.Kill)
	}
	return p, err
}

func (c *Cluster) runComponent(ctx context.Context, name string, args ...string) (*Process, error) {
	path, err := Program(ctx, name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	// Another home keeps kwok from reading the user's own configuration.
	cmd.Env = append(os.Environ(), "HOME="+c.Dir)
	return c.Run(name, cmd)
}

// StopAPIServer kills the API server and etcd. Their data stays.
func (c *Cluster) StopAPIServer() {
	c.apiServer.Kill()
	// Without fsync, etcd's data is only sure to be whole after a clean exit.
	c.etcd.terminate()
	<-c.etcd.done
}

// StartAPIServer starts etcd and the API server, on the addresses that they
// had before StopAPIServer, and waits until they are ready.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	clientURL, peerURL := c.etcdURLs[0], c.etcdURLs[1]
	c.etcd, err = c.runComponent(ctx, "etcd", "--data-dir", c.path("etcd"), "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls", clientURL, "--advertise-client-urls", clientURL,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL, "--initial-cluster", "default="+peerURL)
	if err != nil {
		return err
	}
	if err := c.etcd.Await(ctx, func() error { _, err := get(ctx, clientURL+"/health"); return err }); err != nil {
		return err
	}
	if err := DropTornLine(c.path("audit.log")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if c.apiServer, err = c.runComponent(ctx, "kube-apiserver", c.apiServerArgs()...); err != nil {
		return err
	}
	api, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	return c.apiServer.Await(ctx, func() error {
		if err := api.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
			return err
		}
		return c.Client.Get(ctx, client.ObjectKey{Name: "default"}, &corev1.Namespace{})
	})
}

func (c *Cluster) apiServerArgs() []string {
	host, port, _ := net.SplitHostPort(c.address)
	// No controller runs that would lift a new node's taint.
	disabled := "TaintNodesByCondition"
	if c.opts.Level != RealNodes {
		// Pods need no token, and so need not wait for their namespace's account.
		disabled += ",ServiceAccount"
	}
	args := []string{
		"--etcd-servers", c.etcdURLs[0],
		"--bind-address", host, "--advertise-address", host, "--secure-port", port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range", ServiceAddress + "/16",
		"--tls-cert-file", c.path("server.crt"), "--tls-private-key-file", c.path("server.key"),
		"--client-ca-file", c.path("ca.crt"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file", c.path("server.key"), "--service-account-signing-key-file", c.path("server.key"),
		"--kubelet-preferred-address-types=InternalIP", "--disable-admission-plugins", disabled,
	}
	if c.opts.Audit {
		args = append(args, "--audit-policy-file", c.path("audit.yaml"),
			"--audit-log-path", c.path("audit.log"), "--audit-log-maxsize=10000")
	}
	return append(args, c.opts.APIServerArgs...)
}

func (c *Cluster) startControllers(ctx context.Context) error {
	switch c.opts.Level {
	case APIOnly:
		return nil
	case StandIn:
		return c.startStandIn()
	}
	kubeconfig, err := c.KubeconfigFor(ControlPlaneUser, Admins)
	if err != nil {
		return err
	}
	common := []string{
		"--kubeconfig", kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=2000", "--kube-api-burst=4000",
	}
	controllers := []string{
		"replicaset", "replicationcontroller", "deployment", "statefulset", "daemonset", "job", "endpoint", "endpointslice",
		"garbagecollector", "namespace", "serviceaccount", "root-ca-cert-publisher", "clusterrole-aggregation",
		"disruption", "resourcequota",
	}
	manager, err := c.runComponent(ctx, "kube-controller-manager", append([]string{
		"--controllers", strings.Join(controllers, ","), "--root-ca-file", c.path("ca.crt"),
	}, common...)...)
	if err != nil {
		return err
	}
	if c.opts.Level >= SimulatedNodes {
		if _, err := c.runComponent(ctx, "kube-scheduler", common...); err != nil {
			return err
		}
	}
	if c.opts.Level == SimulatedNodes {
		if err := c.simulateNodes(ctx, kubeconfig); err != nil {
			return err
		}
	}
	return manager.Await(ctx, func() error {
		return c.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
}

// ControlPlane returns the processes of etcd and the API server.
func (c *Cluster) ControlPlane() []*Process { return []*Process{c.etcd, c.apiServer} }
