package argocd_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// talkingNode adds a node whose pods have one line of log, and accept a port-forward on which nothing answers.
func talkingNode(t *testing.T, name string) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/portForward/") {
			fmt.Fprintln(w, "2026-01-01T00:00:00Z the log of", r.URL.Path)
			return
		}
		connection, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer connection.Close()
		fmt.Fprint(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: portforward.k8s.io\r\n\r\n")
		_, _ = io.Copy(io.Discard, connection)
	}))
	t.Cleanup(kubelet.Close)
	bed.Apply(t, "", "{apiVersion: v1, kind: Node, metadata: {name: "+name+"}, spec: {unschedulable: true}}")
	testbed.Eventually(t, "the node", func() error { return bed.NodeReady(t.Context(), name) })
	_, port, _ := net.SplitHostPort(kubelet.Listener.Addr().String())
	bed.Kubectl(t, "patch", "node", name, "--subresource=status", "--type=merge", "-p",
		`{"status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": `+port+`}}}}`).OK(t)
}
