package argocd_test

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestSyncsGoOnWhileRedisIsAbsentOrFrozen(t *testing.T) {
	testbed.Need(t, "redis-server")
	s := newSite(t)
	address, err := bed.FreeAddress()
	testbed.Must(t, err)
	store := redis.NewClient(&redis.Options{Addr: address, Password: "letmein"})
	defer store.Close()
	bed.Apply(t, s.control, "{apiVersion: v1, kind: Secret, metadata: {name: argocd-redis}, stringData: {auth: letmein}}")
	s.Commit(files{"cached/secret.yaml": secret("")})
	namespace := s.create("cached", automated)
	bed.Apply(t, namespace, configMap("stray", ""))
	bed.Kubectl(t, "-n", s.control, "patch", "appproject", "default", "--type=merge", "-p", `{"spec": {"orphanedResources": {}}}`).OK(t)
	fleet := bed.NewFleet(t, s.fleetOptions(1, "--argocd-redis", address, "--argocd-redis-compression=none", "--argocd-redis-prefix=one:"))

	release := func(tag string) {
		t.Helper()
		commit := s.Commit(files{"cached/web.yaml": workload(tag), "cached/secret.yaml": secret(tag)})
		s.refresh("cached")
		s.deployed("cached", commit)
		testbed.Eventually(t, "the replica to say that Redis is down", func() error {
			metrics, err := fleet.Metrics(t.Context())
			if up := metrics.Sum("flotilla_argocd_redis_up"); err == nil && up != 0 {
				err = fmt.Errorf("the metric is %v", up)
			}
			return err
		})
	}
	const tree, resources = "app|resources-tree|cached", "app|managed-resources|cached"
	holds := func(key string, words ...string) {
		t.Helper()
		testbed.Eventually(t, key, func() error {
			value, err := store.Get(t.Context(), "one:"+key+"|1.8.3").Result()
			expectText(t, value)
			for _, word := range words {
				if err == nil && !strings.Contains(value, word) {
					err = fmt.Errorf("%s is not in %s", word, value)
				}
			}
			return err
		})
	}
	published := func(tag string) {
		t.Helper()
		holds(tree, `"kind":"Pod"`, `"images":["web:`+tag+`"]`, `"orphanedNodes":[{"kind":"ConfigMap","namespace":"`+namespace+`","name":"stray"}]`)
		holds(resources, "web:"+tag, `\"password\":\"++++++++\"`)
		holds("cluster|info|https://kubernetes.default.svc", `"applicationsCount":1`)
	}

	release("1")
	host, port, _ := net.SplitHostPort(address)
	server, err := bed.Run(s.control+".redis", exec.Command("redis-server", "--bind", host, "--port", port, "--save", "", "--requirepass", "letmein"))
	testbed.Must(t, err)
	defer server.Kill()
	published("1")

	testbed.Must(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
	release("2")
	testbed.Must(t, syscall.Kill(server.PID(), syscall.SIGCONT))
	published("2")

	// With broken sources the tree still follows the cluster, and nothing is shown as surplus.
	s.Commit(files{"cached/broken.yaml": "apiVersion: v1\nkind: ["})
	s.refresh("cached")
	bed.Kubectl(t, "-n", namespace, "set", "image", "deployment/web", "web=web:by-hand").OK(t)
	holds(tree, `"images":["web:by-hand"]`)
	holds(resources, `"targetState":"{\"apiVersion\":\"apps/v1\"`)
}
