package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

const mebibyte = 1 << 20

func fetchFrom(replica *testbed.Replica, path string) ([]byte, error) {
	response, err := http.Get("http://" + replica.Address + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s%s: %s", replica.Name, path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// seriesIn parses only the series with one of the prefixes: the others can be a hundred thousand.
func seriesIn(b *testing.B, text []byte, prefixes ...string) testbed.Metrics {
	var kept []byte
	for line := range bytes.Lines(text) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }) {
			kept = append(kept, line...)
		}
	}
	metrics, err := testbed.ParseMetrics(kept)
	testbed.Must(b, err)
	return metrics
}

func scrapeReplica(b *testing.B, replica *testbed.Replica) testbed.Metrics {
	text, err := fetchFrom(replica, "/metrics")
	testbed.Must(b, err)
	return seriesIn(b, text, "flotilla_", "argocd_cluster_", "workqueue_depth")
}

func fetchFromServer(b *testing.B, bed *testbed.Bed, path string) ([]byte, error) {
	api, err := discovery.NewDiscoveryClientForConfig(bed.Config)
	if err != nil {
		return nil, err
	}
	return api.RESTClient().Get().RequestURI(path).DoRaw(b.Context())
}

func scrapeServer(b *testing.B, bed *testbed.Bed) testbed.Metrics {
	text, err := fetchFromServer(b, bed, "/metrics")
	testbed.Must(b, err)
	return seriesIn(b, text, "apiserver_watch_events_sizes_sum", "apiserver_longrunning_requests")
}

var heapInUse = regexp.MustCompile(`# HeapAlloc = (\d+)`)

// liveHeaps returns each replica's heap in MiB, after the two collections that it takes to empty Go's pools.
func liveHeaps(b *testing.B, fleet *testbed.Fleet) (heaps []float64) {
	for _, replica := range fleet.Live() {
		var text []byte
		var err error
		for range 2 {
			text, err = fetchFrom(replica, "/debug/pprof/heap?gc=1&debug=1")
			testbed.Must(b, err)
		}
		size, err := strconv.ParseFloat(string(heapInUse.FindSubmatch(text)[1]), 64)
		testbed.Must(b, err)
		heaps = append(heaps, size/mebibyte)
	}
	return heaps
}

// keepProfiles saves a process's CPU profiles, of a few seconds each, until done is closed, and then one of its heap.
// `go tool pprof` merges the former.
func keepProfiles(b *testing.B, process string, fetch func(path string) ([]byte, error), done <-chan struct{}) {
	save := func(name, path string) bool {
		data, err := fetch("/debug/pprof/" + path)
		if err == nil {
			err = os.WriteFile(filepath.Join(*profileFolder, strings.ReplaceAll(b.Name(), "/", "-")+"."+process+"."+name), data, 0o644)
		}
		if err != nil {
			b.Error(err)
		}
		return err == nil
	}
	for i := 0; save(fmt.Sprint(i, ".cpu"), "profile?seconds=5"); i++ {
		select {
		case <-done:
			save("heap", "heap?gc=1")
			return
		default:
		}
	}
}

// startProfiles profiles the API server and a fleet's first replica, if -profiles asks for that.
func startProfiles(b *testing.B, s subject, bed *testbed.Bed) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	if *profileFolder != "" && s.fleet != nil {
		replica := s.fleet.Live()[0]
		running.Go(func() {
			keepProfiles(b, "replica", func(path string) ([]byte, error) { return fetchFrom(replica, path) }, done)
		})
		running.Go(func() {
			keepProfiles(b, "server", func(path string) ([]byte, error) { return fetchFromServer(b, bed, path) }, done)
		})
	}
	return func() {
		close(done)
		running.Wait()
	}
}
