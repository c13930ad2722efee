package bench

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
)

var (
	applicationCount = flag.Int("applications", 500, "Applications of BenchmarkSync and BenchmarkScaleOut")
	monorepoCount    = flag.Int("monorepo", 2000, "Applications of BenchmarkCommit")
	growthCounts     = flag.String("growth", "2000,20000", "Applications of each run of BenchmarkGrowth")
)

// A monorepo is a repository with a folder for each of many automated Applications.
type monorepo struct {
	*apptest.App
	b        *testing.B
	size     int
	revision string
}

func appName(i int) string { return fmt.Sprint("app-", i) }

func configMapOf(i int, letter string) apptest.Files {
	return apptest.Files{appName(i) + "/cm.yaml": apptest.ConfigMap(appName(i), strings.Repeat(letter, 2048))}
}

func newMonorepo(b *testing.B, bed *testbed.Bed, size int, folder func(i int) apptest.Files) *monorepo {
	r, all := &monorepo{App: apptest.New(b, bed), b: b, size: size}, apptest.Files{}
	for i := range size {
		maps.Copy(all, folder(i))
	}
	r.revision = r.Repo.Commit(all)
	return r
}

func configMapMonorepo(b *testing.B, bed *testbed.Bed, size int) *monorepo {
	return newMonorepo(b, bed, size, func(i int) apptest.Files { return configMapOf(i, "a") })
}

// sync creates all the Applications at once, spread over the servers, and waits for them.
func (r *monorepo) sync(servers ...string) {
	model := r.Object(apptest.Automated)
	atOnce(r.b, r.size, func(i int) error {
		app := model.DeepCopy()
		app.Name, app.Spec.Source.Path, app.Spec.Destination.Server = appName(i), appName(i), servers[i%len(servers)]
		return r.Bed.Client.Create(r.b.Context(), app)
	})
	r.awaitSynced()
}

// awaitSynced waits until every Application is Synced to the newest commit, and its operation has succeeded.
func (r *monorepo) awaitSynced() {
	ctx, cancel := context.WithTimeout(r.b.Context(), *loadPatience)
	defer cancel()
	synced := map[string]bool{}
	var unsynced *v1alpha1.Application
	isLast := func(app *v1alpha1.Application) bool {
		if state := app.Status.OperationState; app.Operation != nil || state == nil || state.Phase != v1alpha1.OperationSucceeded ||
			app.Status.Sync.Status != v1alpha1.Synced || app.Status.Sync.Revision != r.revision {
			unsynced = app
			return false
		}
		synced[app.Name] = true
		return len(synced) == r.size
	}
	// A watch that began afresh whenever it fell behind would load the API server with every object again and again.
	var apps v1alpha1.ApplicationList
	changes := followChanges(ctx, r.b, r.Bed, &apps)
	for i := range apps.Items {
		if isLast(&apps.Items[i]) {
			return
		}
	}
	for event := range changes {
		if app, ok := event.Object.(*v1alpha1.Application); ok && isLast(app) {
			return
		}
	}
	r.b.Fatalf("only %d Applications are Synced; the last seen that was not: %+v", len(synced), unsynced)
}

// reportGit runs work, and reports its requests to the repository and its renders.
func (r *monorepo) reportGit(m *meter, work func()) {
	requests, renders := r.Repo.Lookups()+r.Repo.Fetches(), m.subject.renders()
	m.measure(work)
	m.report("Git requests", float64(r.Repo.Lookups()+r.Repo.Fetches()-requests))
	m.report("Renders", m.subject.renders()-renders)
}

// BenchmarkSync creates Applications of one 2 KB ConfigMap each, and waits until all are Synced.
func BenchmarkSync(b *testing.B) {
	beside(b, argoCD(), argocd.Binary(), func(b *testing.B, start contender) {
		bed := newCluster(b)
		syncConfigMaps(b, bed, newMeter(b, "sync", *applicationCount, start(b, bed), bed))
	})
}

// BenchmarkGrowth puts the load of BenchmarkSync on one replica in several sizes, to show what one Application costs in each.
func BenchmarkGrowth(b *testing.B) {
	for _, size := range numbersIn(b, *growthCounts) {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			bed := newCluster(b)
			m := newMeter(b, "growth", size, fleetOf(1)(b, bed), bed)
			syncConfigMaps(b, bed, m)
			m.report("Heap, MiB", liveHeaps(b, m.subject.fleet)[0])
		})
	}
}

func syncConfigMaps(b *testing.B, bed *testbed.Bed, m *meter) {
	repo := configMapMonorepo(b, bed, m.run.Size)
	repo.reportGit(m, func() { repo.sync(v1alpha1.InClusterServer) })
}

const webhookSecret = "shared with the Git host"

// BenchmarkCommit changes one Application's folder, and sends the webhook. The change is applied when the ConfigMap
// holds it, and the load is over when every Application shows the commit.
func BenchmarkCommit(b *testing.B) {
	beside(b, argoCD(argocd.Server), argocd.Binary(), func(b *testing.B, start contender) {
		bed := newCluster(b)
		testbed.Must(b, bed.Client.Create(b.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: apptest.ControlNamespace, Name: "argocd-secret"},
			StringData: map[string]string{"webhook.github.secret": webhookSecret},
		}))
		m := newMeter(b, "commit", *monorepoCount, start(b, bed), bed)
		repo, changed := configMapMonorepo(b, bed, *monorepoCount), *monorepoCount/2
		repo.sync(v1alpha1.InClusterServer)

		changes, err := bed.Client.Watch(b.Context(), &corev1.ConfigMapList{}, client.MatchingFields{"metadata.name": appName(changed)})
		testbed.Must(b, err)
		defer changes.Stop()
		var applied time.Duration
		repo.reportGit(m, func() {
			sent := repo.push(m.subject.webhook, changed)
			awaitModified(b, changes)
			applied = time.Since(sent)
			repo.awaitSynced()
		})
		m.report("Webhook to applied, s", applied.Seconds())
	})
}

// push commits a change to one ConfigMap, and announces it as GitHub does. It returns when that was.
func (r *monorepo) push(address string, changed int) time.Time {
	before := r.revision
	r.revision = r.Repo.Commit(configMapOf(changed, "b"))
	body := fmt.Sprintf(`{"ref": "refs/heads/main", "before": %q, "after": %q, "commits": [{"modified": ["%s/cm.yaml"]}],
		"repository": {"html_url": %q, "default_branch": "main"}}`, before, r.revision, appName(changed), strings.TrimSuffix(r.Repo.URL, ".git"))
	request, err := http.NewRequestWithContext(r.b.Context(), http.MethodPost, "http://"+address+"/api/webhook", strings.NewReader(body))
	testbed.Must(r.b, err)
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write([]byte(body))
	request.Header.Set("X-GitHub-Event", "push")
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	sent := time.Now()
	response, err := http.DefaultClient.Do(request)
	testbed.Must(r.b, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		r.b.Fatal("the webhook answered ", response.Status)
	}
	return sent
}

func awaitModified(b *testing.B, changes watch.Interface) {
	defer time.AfterFunc(*loadPatience, changes.Stop).Stop()
	for event := range changes.ResultChan() {
		if event.Type == watch.Modified {
			return
		}
	}
	b.Fatal("the commit was not applied")
}
