package argocd_test

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/flotilla-dev/flotilla/internal/testbed"
)

func TestSyncsGoOnWhileRedisIsAbsentOrFrozen(t *testing.T) {
	s := newSite(t)
	address, err := bed.FreeAddress()
	testbed.Must(t, err)
	store := redis.NewClient(&redis.Options{Addr: address, Password: "letmein"})
	defer store.Close()
	bed.Apply(t, s.control, "{apiVersion: v1, kind: Secret, metadata: {name: argocd-redis}, stringData: {auth: letmein}}")
	s.Commit(files{"cached/secret.yaml": secret("")})
	s.create("cached", automated)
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
	published := func(tag string) {
		t.Helper()
		for key, words := range map[string][]string{
			"one:app|resources-tree|cached|1.8.3":                   {`"kind":"Pod"`, `"images":["web:` + tag + `"]`},
			"one:app|managed-resources|cached|1.8.3":                {"web:" + tag, `\"password\":\"++++++++\"`},
			"one:cluster|info|https://kubernetes.default.svc|1.8.3": {`"applicationsCount":1`},
		} {
			testbed.Eventually(t, key, func() error {
				value, err := store.Get(t.Context(), key).Result()
				expectText(t, value)
				for _, word := range words {
					if err == nil && !strings.Contains(value, word) {
						err = fmt.Errorf("%s is not in %s", word, value)
					}
				}
				return err
			})
		}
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
}
