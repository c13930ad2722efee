package registry

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	registryv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/internal/limit/egress"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T, server *httptest.Server) (host string) {
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func pullSecret(location, password string) corev1.Secret {
	config := fmt.Sprintf(`{"auths":{%q:{"username":"ci","password":%q}}}`, location, password)
	return corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(config)}}
}

func TestFetch(t *testing.T) {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	plain, selfSigned := serve(t, httptest.NewServer(store)), serve(t, httptest.NewTLSServer(store))
	private := serve(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, "confidential "+password, http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	})))
	other := serve(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "confidential", http.StatusTeapot) })))

	arm, s390 := must(random.Image(8, 1)), must(random.Image(8, 1))
	index := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: arm, Descriptor: registryv1.Descriptor{Platform: &registryv1.Platform{OS: "linux", Architecture: "arm"}}},
		mutate.IndexAddendum{Add: s390, Descriptor: registryv1.Descriptor{Platform: &registryv1.Platform{OS: "linux", Architecture: "s390x"}}})
	must(0, remote.WriteIndex(must(name.NewTag(plain+"/team/app:multi")), index))
	must(0, remote.Write(must(name.NewTag(plain+"/team/app:1")), arm))
	pinned := func(host string, digest registryv1.Hash) string { return host + "/team/app@" + digest.String() }
	first := must(arm.Digest())

	for _, test := range []struct {
		want    decide.Remote
		secrets []corev1.Secret
		outcome string
	}{
		{decide.Remote{Name: plain + "/team/app:1", Insecure: true}, nil, pinned(plain, first)},
		{decide.Remote{Name: pinned(plain, first), Insecure: true}, nil, pinned(plain, first)},
		{decide.Remote{Name: plain + "/team/app:multi", Insecure: true, Arch: "s390x"}, nil, pinned(plain, must(s390.Digest()))},
		{decide.Remote{Name: plain + "/team/app:multi", Insecure: true, KeepIndex: true}, nil, pinned(plain, must(index.Digest()))},
		{decide.Remote{Name: plain + "/team/app", Insecure: true, List: true}, nil, "1 multi"},
		{decide.Remote{Name: plain + "/team/app:2", Insecure: true}, nil, "NotFound"},
		{decide.Remote{Name: plain + "/team/app:1"}, nil, "needs importPolicy.insecure"},
		{decide.Remote{Name: selfSigned + "/team/app:1"}, nil, "certificate"},
		{decide.Remote{Name: selfSigned + "/team/app:1", Insecure: true}, nil, pinned(selfSigned, first)},
		{decide.Remote{Name: "ci:confidential@" + plain + "/team/app:1"}, nil, "Invalid"},
		{decide.Remote{Name: other + "/team/app:1", Insecure: true}, nil, "418"},
		{decide.Remote{Name: serve(t, httptest.NewServer(egress.Guard(store))) + "/team/app:1", Insecure: true}, nil, "own port is refused"},
		{decide.Remote{Name: private + "/team/app:1", Insecure: true}, []corev1.Secret{pullSecret(private, "wrong"), pullSecret(private+"/te", "right")}, "Unauthorized"},
		{decide.Remote{Name: private + "/team/app:1", Insecure: true}, []corev1.Secret{pullSecret(private+"/team", "wrong"), pullSecret("https://"+private+"/v1/", "right")}, pinned(private, first)},
	} {
		result := newFetcher(limit.NewMemory(1<<30)).fetch(t.Context(), "team", test.want, NewKeyring(test.secrets))
		got := result.PullSpec + strings.Join(result.Tags, " ")
		if result.Failure != nil {
			got = fmt.Sprint(*result.Failure)
		}
		if !strings.Contains(got, test.outcome) || strings.Contains(got, "confidential") {
			t.Errorf("%+v: got %q, want %q", test.want, got, test.outcome)
		}
	}
}

func TestLoginsStayWithTheirRegistry(t *testing.T) {
	for _, test := range []struct {
		location, repository string
		match                bool
	}{
		{"https://index.docker.io/v1/", "nginx", true},
		{"docker.io", "docker.io/team/app", true},
		{"*.example.com", "eu.example.com/app", true},
		{"*.example.com", "a.eu.example.com/app", false},
		{"example.com", "example.com:5000/app", false},
		{"example.com", "example.com.test/app", false},
		{"example.com/team", "example.com/team/app", true},
	} {
		keys := NewKeyring([]corev1.Secret{pullSecret(test.location, "x")})
		if got := len(keys.candidates(must(name.NewRepository(test.repository)))) > 1; got != test.match {
			t.Errorf("%s for %s: %t", test.location, test.repository, got)
		}
	}
}

func TestTagsAreChosenInOpenShiftsOrder(t *testing.T) {
	want := strings.Fields("latest 2.10 2.9 v2.9 2.9-rc1 3.0.0 3.0.0-rc.1 v1.10.0 1.9.0 10 9 edge")
	tags := slices.Concat(want, want, []string{"*"})
	slices.Sort(tags)
	if got := choose(tags); !slices.Equal(got, want) {
		t.Errorf("chose %v", got)
	}
	for i := range 2 * maxTags {
		tags = append(tags, fmt.Sprintf("2.%d.0", i))
	}
	if got := choose(tags); len(got) != maxTags || got[0] != "latest" || got[7] != "2.99.0" {
		t.Errorf("chose %v", got)
	}
}

func TestALargeReplyTakesItsShareOfMemory(t *testing.T) {
	host := serve(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"tags": [%s"1"]}`, strings.Repeat(`"*",`, 100_000))
	})))
	for budget, fits := range map[int64]bool{1 << 20: false, 64 << 20: true} {
		memory := limit.NewMemory(budget)
		got := newFetcher(memory).fetch(t.Context(), "team", decide.Remote{Name: host + "/app", List: true, Insecure: true}, Keyring{})
		if (got.Failure == nil) != fits || !fits && !strings.Contains(got.Failure.Message, "memory budget") || memory.Reserved() > 0 {
			t.Errorf("in %d bytes: %+v, and %d stay reserved", budget, got.Failure, memory.Reserved())
		}
	}
}

func TestHangingRegistryDelaysNoOther(t *testing.T) {
	asked := make(chan struct{}, 100)
	hanging := serve(t, httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	})))
	quick := serve(t, httptest.NewServer(http.NotFoundHandler()))
	importer := NewImporter(limit.NewMemory(1 << 30))
	ended := make(chan struct{}, 3*perRegistry)
	for i := range cap(ended) {
		go func() {
			importer.Import(t.Context(), "shop", decide.Remote{Name: fmt.Sprintf("%s/app:%d", hanging, i), Insecure: true}, Keyring{})
			ended <- struct{}{}
		}()
	}
	for range perRegistry {
		<-asked
	}
	if result := importer.Import(t.Context(), "shop", decide.Remote{Name: quick + "/app:1", Insecure: true}, Keyring{}); result.Failure == nil || len(ended) > 0 {
		t.Errorf("%+v, after %d of the hanging imports had ended", result, len(ended))
	}
}

func TestEndlessRepliesAreRefusedWithinBounds(t *testing.T) {
	host := serve(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/v2/" || r.Method == http.MethodHead:
		case strings.Contains(r.URL.Path, "/paged/"):
			w.Header().Set("Link", `</v2/paged/tags/list>; rel="next"`)
			fmt.Fprintf(w, `{"tags": [%q]}`, strings.Repeat("x", 1<<20))
		default:
			_, _ = io.Copy(w, io.MultiReader(strings.NewReader(`{"tags": [`), bounded.Endless(`"tag",`)))
		}
	})))
	for _, want := range []decide.Remote{{Name: host + "/app:1"}, {Name: host + "/app", List: true}, {Name: host + "/paged", List: true}} {
		want.Insecure = true
		bounded.Run(t, func() {
			if got := newFetcher(limit.NewMemory(1<<30)).fetch(t.Context(), "team", want, Keyring{}); got.Failure == nil || !strings.Contains(got.Failure.Message, "larger than 16 MiB") {
				t.Errorf("%s: got %+v", want.Name, got.Failure)
			}
		})
	}
}

func TestALoginIsExchangedForAToken(t *testing.T) {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	image := must(random.Image(8, 1))
	must(0, remote.Write(must(name.NewTag(serve(t, httptest.NewServer(store))+"/team/app:1")), image))
	host := serve(t, httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/token" && r.FormValue("scope") == "repository:team/app:pull" && (password == "ri:ght" || r.FormValue("refresh_token") == "id"):
			fmt.Fprint(w, `{"access_token": "granted"}`)
		case r.Header.Get("Authorization") == "Bearer granted":
			store.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+r.Host+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})))
	pair, pinned := base64.StdEncoding.EncodeToString([]byte("me2:ri:ght")), must(image.Digest()).String()
	for entry, want := range map[string]string{
		`"username": "ci", "password": "ri:ght"`:         pinned,
		`"auth": "` + pair + `"`:                         pinned,
		`"auth": "` + strings.TrimRight(pair, "=") + `"`: pinned,
		`"identitytoken": "id"`:                          pinned,
		`"registrytoken": "granted"`:                     pinned,
		`"username": "ci", "password": "wrong"`:          "Unauthorized",
		`"auth": "?"`:                                    "malformed: pull",
	} {
		secret := corev1.Secret{Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(`{"auths": {"` + host + `": {` + entry + `}}}`)}}
		secret.Name = "pull"
		result := newFetcher(limit.NewMemory(1<<30)).fetch(t.Context(), "team", decide.Remote{Name: host + "/team/app:1", Insecure: true}, NewKeyring([]corev1.Secret{secret}))
		if got := fmt.Sprint(result.Digest, result.Failure); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", entry, got, want)
		}
	}
}

func TestARegistryThatMisleadsPinsNothing(t *testing.T) {
	elsewhere := serve(t, httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to a private address was followed") })))
	host := serve(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/moved/") {
			http.Redirect(w, r, "http://"+elsewhere, http.StatusFound)
		} else if r.Method == http.MethodGet {
			fmt.Fprint(w, "{}")
		}
	})))
	host = strings.Replace(host, "127.0.0.1", "localhost", 1)
	for _, image := range []string{"/moved:1", "/app@sha256:" + strings.Repeat("0", 64)} {
		if got := newFetcher(limit.NewMemory(1<<30)).fetch(t.Context(), "team", decide.Remote{Name: host + image, Insecure: true}, Keyring{}); got.Failure == nil {
			t.Errorf("%s: got %+v", image, got)
		}
	}
}
