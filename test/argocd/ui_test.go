package argocd_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
)

const more = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {nodeName: talking, containers: [{name: db, image: "db:1"}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, annotations: {argocd.argoproj.io/ignore-healthcheck: "true"}}
spec:
  rules: [{host: shop.example.com, http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
`

// open asks the real argocd-server, as its UI does.
func open(ctx context.Context, t *testing.T, argo *argocd.Installation, path string) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+argo.Address(argocd.Server)+"/api/v1/"+path, nil)
	testbed.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	testbed.Must(t, err)
	return response
}

func ask[T any](t *testing.T, argo *argocd.Installation, path string) (reply T) {
	t.Helper()
	response := open(t.Context(), t, argo, path)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v: %s", path, response.Status, err, body)
	}
	expectText(t, string(body))
	testbed.Must(t, json.Unmarshal(body, &reply))
	return reply
}

// view is what the server says of an Application, in lines that do not depend on which controller published them.
func view(t *testing.T, argo *argocd.Installation, app string) (lines []string) {
	t.Helper()
	type ref struct{ Group, Version, Kind, Namespace, Name, UID string }
	type fact struct{ Name, Value string }
	type node struct {
		ref
		ParentRefs     []ref
		Images         []string
		CreatedAt      string
		Info           []fact
		Health         struct{ Status string }
		NetworkingInfo struct {
			Labels, TargetLabels map[string]string
			TargetRefs           []ref
			ExternalURLs         []string
		}
	}
	for _, n := range ask[struct{ Nodes []node }](t, argo, "applications/"+app+"/resource-tree").Nodes {
		n.Info = slices.DeleteFunc(n.Info, func(f fact) bool { return f.Name == "cpu" || f.Name == "memory" }) // We publish no requests.
		lines = append(lines, fmt.Sprintf("%+v", n))
	}
	type item struct{ Kind, Name, TargetState, LiveState, NormalizedLiveState, PredictedLiveState string }
	for _, i := range ask[struct{ Items []item }](t, argo, "applications/"+app+"/managed-resources").Items {
		lines = append(lines, fmt.Sprintf("%s %s: wanted %v, live %v, differs %v",
			i.Kind, i.Name, i.TargetState != "null", i.LiveState != "null", i.NormalizedLiveState != i.PredictedLiveState))
	}
	slices.Sort(lines)
	return lines
}

func TestArgoCDsServerShowsWhatWePublish(t *testing.T) {
	s, argo := newArgoSite(t)
	talkingNode(t, "talking")
	bed.Kubectl(t, "-n", s.control, "patch", "configmap", "argocd-cm", "-p",
		`{"data": {"resource.exclusions": "[{apiGroups: ['', discovery.k8s.io], kinds: [Endpoints, EndpointSlice]}]"}}`).OK(t)
	commit := s.Commit(files{
		"shown/web.yaml": workload("1"), "shown/more.yaml": more, "shown/secret.yaml": secret(""), "shown/hook.yaml": hook("PreSync", "1"),
		"shown/old.yaml": configMap("old", ""), "shown/settings.yaml": configMap("settings", "colour: red, size: big"),
		"other/settings.yaml": configMap("settings", ""),
	})
	namespace := s.create("shown", "")
	s.create("other", "")
	controller := argo.Start(t, argocd.Controller)
	argo.Start(t, argocd.Server)
	argo.CLI(t, "app", "sync", "shown").OK(t)
	s.deployed("shown", commit)
	commit = s.Commit(files{
		"shown/secret.yaml": secret("-new"), "shown/old.yaml": "", "shown/new.yaml": configMap("new", ""),
		"shown/settings.yaml": configMap("settings", "colour: red"),
	})
	s.refresh("shown")
	original := view(t, argo, "shown")
	controller.Kill()

	s.fleet("--argocd-redis", argo.Address(argocd.Redis))
	s.refresh("shown")
	store := redis.NewClient(&redis.Options{Addr: argo.Address(argocd.Redis)})
	defer store.Close()
	// The server finds nothing, asks for a refresh, and must then find ours.
	testbed.Must(t, store.FlushAll(t.Context()).Err())
	if diff := cmp.Diff(original, view(t, argo, "shown")); diff != "" || len(original) < 15 {
		t.Errorf("of %d lines (-Argo CD +ours):\n%s", len(original), diff)
	}

	expect(t, argo.CLI(t, "app", "diff", "shown"), 1, "ConfigMap "+namespace+"/new", "ConfigMap "+namespace+"/old", "< size: big", "Secret "+namespace+"/login")
	expect(t, argo.CLI(t, "app", "sync", "shown", "--prune"), 0, "Phase: Succeeded")
	s.deployed("shown", commit)
	expect(t, argo.CLI(t, "app", "diff", "shown", "--refresh"), 0)
	expect(t, argo.CLI(t, "app", "resources", "shown", "--output=tree"), 0, "Deployment "+namespace+" web", "ReplicaSet "+namespace+" web-", "Pod "+namespace+" db-0")
	expect(t, argo.CLI(t, "app", "logs", "shown", "--group=apps", "--kind=StatefulSet", "--name=db"), 0, "the log of /containerLogs/"+namespace+"/db-0/db")
	expect(t, argo.CLI(t, "app", "manifests", "shown"), 0, "kind: Secret")

	testbed.Within(t, patience, "the cluster's state", func() error {
		type info struct {
			ServerVersion     string
			ApplicationsCount int
			APIVersions       []string
			ConnectionState   struct{ Status string }
		}
		got := ask[struct{ Items []struct{ Info info } }](t, argo, "clusters").Items[0].Info
		if got.ApplicationsCount != 2 || got.ConnectionState.Status != "Successful" || got.ServerVersion == "" || !slices.Contains(got.APIVersions, "apps/v1/Deployment") {
			return fmt.Errorf("%+v", got)
		}
		return nil
	})

	// A label changes nothing in the StatefulSet, so only the open tree has the Pod read again.
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	bed.Kubectl(t, "-n", namespace, "label", "pod", "db-0", "marked=yes").OK(t)
	stream := open(ctx, t, argo, "stream/applications/shown/resource-tree")
	defer stream.Body.Close()
	for lines, line := bufio.NewReader(stream.Body), ""; !strings.Contains(line, `"marked":"yes"`); {
		var err error
		line, err = lines.ReadString('\n')
		testbed.Must(t, err)
	}
}
