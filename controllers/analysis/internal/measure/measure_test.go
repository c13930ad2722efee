package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

// vault holds Secrets by "namespace/name".
type vault map[string]map[string]string

func (v vault) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	data, ok := v[key.String()]
	if !ok {
		return apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	if data == nil {
		return apierrors.NewTooManyRequests("busy", 1)
	}
	secret := into.(*corev1.Secret)
	secret.Data = map[string][]byte{}
	for name, value := range data {
		secret.Data[name] = []byte(value)
	}
	return nil
}

func (vault) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errors.ErrUnsupported
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// prepare takes a metric's fields in YAML's flow style. The Secret team/args, if there is one, gives {{args.secret}}.
func prepare(t *testing.T, m *Measurer, secrets vault, metric string) (*Request, error) {
	t.Helper()
	run := &v1alpha1.AnalysisRun{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}}
	spec := `metrics: [{name: m, ` + metric + `}]`
	if _, ok := secrets["team/args"]; ok {
		spec += `, args: [{name: secret, valueFrom: {secretKeyRef: {name: args, key: secret}}}]`
	}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &run.Spec); err != nil {
		t.Fatal(err)
	}
	metrics, err := analysisrun.Metrics(&run.Spec)
	if err != nil {
		t.Fatal(err)
	}
	return m.Prepare(t.Context(), secrets, run, metrics[0])
}

// take returns "PHASE VALUE MESSAGE METADATA".
func take(t *testing.T, secrets vault, metric string) string {
	t.Helper()
	m := New(Config{Namespace: "fleet", Memory: limit.NewMemory(1 << 30)})
	req, err := prepare(t, m, secrets, metric)
	if err != nil {
		return "Error  " + req.Failure(err).Message
	}
	got := m.Take(t.Context(), req)
	return fmt.Sprint(got.Phase, " ", got.Value, " ", got.Message, " ", got.Metadata)
}

func check(t *testing.T, secrets vault, metric, want string) {
	t.Helper()
	if got := take(t, secrets, metric); !strings.HasPrefix(got, want) {
		t.Errorf("%s\n got %s\nwant %s", metric, got, want)
	}
}

func TestConditions(t *testing.T) {
	rows := []map[string]any{{"n": 1.0}, {"n": 3.0}}
	for _, c := range []struct {
		success, failure string
		result           any
		want             string
	}{
		{"", "", 1.0, "Successful"},
		{"result > 0", "", 1.0, "Successful"},
		{"result > 1", "", 1.0, "Failed"},
		{"", "result > 1", 1.0, "Successful"},
		{"", "result > 0", 1.0, "Failed"},
		{"result > 0", "result > 0", 1.0, "Failed"},
		{"result > 2", "result < 0", 1.0, "Inconclusive"},
		{"result[0] >= 0.9", "", []float64{math.NaN()}, "Failed"},
		{"", "result > 0.1", math.NaN(), "Inconclusive"},
		{"", "any(result, # > 0.1)", []float64{0, math.NaN()}, "Inconclusive"},
		{"", "any(result, # > 0.1)", []float64{1, math.NaN()}, "Failed"},
		{"", "!isNaN(result) && result > 0.1", math.NaN(), "Successful"},
		{"", "", math.NaN(), "Inconclusive"},
		{"", "", []float64{1, math.NaN()}, "Inconclusive"},
		{"", "", []float64{}, "Inconclusive"},
		{"", "", nil, "Inconclusive"},
		{"true", "", math.NaN(), "Successful"},
		{"true", "", nil, "Successful"},
		{"isNaN(result[0]) && isInf(result[1])", "", []float64{math.NaN(), math.Inf(-1)}, "Successful"},
		{"asInt(result) == 7 && asFloat(result) == 7.0 && asInt(2.9) == 2", "", "7", "Successful"},
		{"default(result, 0) < 1 && isNil(result)", "", nil, "Successful"},
		{"default(result, 0) < 1", "", 2.0, "Failed"},
		{"!isNil(result.n)", "", rows[0], "Successful"},
		{"!isNil(result.missing)", "", rows[0], "Failed"},
		{"", "isNil(result.missing)", rows[0], "Failed"},
		{"", `!isNil(result.missing) && result.missing == "fatal"`, rows[0], "Successful"},
		{"default(result.n, 0) != 1", "", rows[0], "Failed"},
		{"default(result.missing, 0) < 1", "", rows[0], "write == nil or ??"},
		{"isNil(result.missing) || result.missing < 1", "", rows[0], "write == nil or ??"},
		{"result.missing == nil && (result.missing ?? 0) < 1", "", rows[0], "Successful"},
		{"!isNil(result) && all(result, # < 1)", "", []float64{}, "returned no data"},
		{"result != nil && all(result, # < 1)", "", []float64{}, "returned no data"},
		{"all(result, (# ?? 0) < 1)", "", []float64{}, "returned no data"},
		{"isNil(result) || all(result, # < 1)", "", []float64{}, "Successful"},
		{"result == nil || all(result, .ok)", "", []any{}, "Successful"},
		{"all(result, .n > 0) && sum(map(result, .n)) == 4 && count(result, .n > 2) == 1", "", rows, "Successful"},
		{"let worst = max(result); worst < 3 && len(filter(result, # > 1)) == 1 && mean(result) == 1.5", "", []float64{1, 2}, "Successful"},
		{"result[0] > 0", "", []float64{}, "returned no data"},
		{"", "result > 1", nil, "returned no data"},
		{"mean(result) < 1", "", []float64{}, "returned no data"},
		{"median(result) < 1", "", []float64{}, "returned no data"},
		{"", "sum(result) > 1", []float64{}, "returned no data"},
		{"all(result, # < 1)", "", []float64{}, "returned no data"},
		{"", "count(result, # > 1) > 0", []float64{}, "returned no data"},
		{"len(filter(result, # > 1)) == 0", "", []float64{}, "returned no data"},
		{"result != 1", "", nil, "returned no data"},
		{"len(result) == 0 || mean(result) < 1", "", []float64{}, "Successful"},
		{"", "len(result) > 0", []float64{}, "Successful"},
		{"(result ?? 0) < 1", "", nil, "Successful"},
		{"mean(result.ms) < 1", "", map[string]any{"ms": []any{}}, "mean has no samples"},
		{"sum(map(result.rows, .ms)) < 1", "", map[string]any{"rows": []any{}}, "sum has no samples"},
		{"sum(result.rows, .ms) < 1", "", map[string]any{"rows": []any{}}, "sum has no samples"},
		{"mean(filter(result, # > 5)) < 1", "", []float64{1}, "mean has no samples"},
		{"sum(map(filter(result, # > 5), # * 2)) == 0", "", []float64{1}, "Successful"},
		{"max(result) < 1", "", []float64{0, math.NaN()}, "Inconclusive"},
		{"none(result, # > 1)", "", []float64{math.NaN()}, "Inconclusive"},
		{"all(result, isNaN(#) || # < 1)", "", []float64{0, math.NaN()}, "Successful"},
		{"int(result) < 1", "", math.NaN(), "not a whole number"},
		{"", `result == "bad"`, 1.0, "mismatched types"},
		{"asInt(result) < 1", "", math.NaN(), "not a whole number"},
		{"asFloat(result) < 1", "", "n/a", "invalid syntax"},
		{"result", "", 1.0, "expected bool"},
		{"result >", "", 1.0, "unexpected token"},
	} {
		metric := v1alpha1.Metric{SuccessCondition: c.success, FailureCondition: c.failure}
		phase, _, err := (&Request{Metric: metric, shown: metric}).judge(t.Context(), c.result)
		if string(phase) != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: %s, %v", c, phase, err)
		}
	}
}

func TestWeb(t *testing.T) {
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "[%q,%q]", r.Header.Get("Key"), r.Referer())
	})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/json":
			fmt.Fprint(w, `{"data": {"ok": true, "rates": [0.5, 1]}, "none": null, "empty": []}`)
		case "/echo":
			fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("Content-Type"), body)
		case "/token":
			if id, secret, _ := r.BasicAuth(); id == "id" && secret == "secret" {
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w, `{"access_token": "granted", "token_type": "bearer"}`)
			}
		case "/marked":
			fmt.Fprint(w, "\ufeff"+r.URL.RawQuery)
		case "/who":
			fmt.Fprint(w, r.Header.Get("Authorization"))
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/drip":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	})
	for _, c := range [][3]string{
		{`result.data.ok`, `/json"`, `Successful {"data":`},
		{`result == 1`, `/marked?1"`, "Successful 1"},
		{`result != "bad"`, `/marked?bad"`, "Failed bad"},
		{`result == 0.5`, `/json", jsonPath: "{$.data.rates[*]}"`, "Failed [0.5,1]"},
		{`result >= 0.5`, `/json", jsonPath: "{$.data.rates[*]}"`, "Successful [0.5,1]"},
		{`result != "bad"`, `/json", jsonPath: "$.data.ok"`, "Error  jsonPath: it needs a path in braces"},
		{`isNil(result)`, `/json", jsonPath: "{$.none}"`, "Successful null"},
		{``, `/json", jsonPath: "{$.none}"`, "Successful null"},
		{`result != "bad"`, `/json", jsonPath: "{$.none}"`, "Error null the provider returned no data"},
		{`all(result, .ok)`, `/json", jsonPath: "{$.empty}"`, "Error [] the provider returned no data"},
		{`len(result) == 0`, `/json", jsonPath: "{$.empty}"`, "Successful []"},
		{`result == []`, `/json", jsonPath: "{$.empty}"`, "Successful []"},
		{``, `/json", jsonPath: "{$.empty}"`, "Successful []"},
		{``, `/json", jsonPath: "{$.missing}"`, "Error  jsonPath: missing is not found"},
		{``, `/echo", jsonPath: "{$.data}"`, "Error  jsonPath needs an answer in JSON"},
		{`result endsWith "hi"`, `/echo", method: PUT, body: hi`, "Successful PUT  hi"},
		{``, `/echo", method: POST, jsonBody: {a: 1}`, `Successful POST application/json {"a":1}`},
		{``, `/echo", body: hi`, "Error  body and jsonBody need"},
		{`result == "Basic dTpw"`, `/who", authentication: {basicAuth: {username: u, password: p}}`, "Successful Basic *****"},
		{`result == "Bearer granted"`, `/who", authentication: {oauth2: {tokenUrl: "` + url + `/token", clientId: id, clientSecret: secret}}`, "Successful Bearer *****"},
		{``, `/away", headers: [{key: Key, value: private}]`, `Successful ["",""]`},
		{``, `/drip", timeoutSeconds: 1`, "Error  no answer within 1s"},
		{``, `/json", timeoutSeconds: 9223372036854775807`, "Error  the timeout must be"},
		{``, `/missing"`, "Error  received non 2xx response code: 404"},
	} {
		check(t, nil, `successCondition: '`+c[0]+`', provider: {web: {url: "`+url+c[1]+`}}`, c[2])
	}
}

func TestAPartialAnswerDoesNotPass(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"status": "success", %s, "data": {"resultType": "scalar", "result": [1, "0.5"]}}`, r.FormValue("query"))
	})
	for _, c := range [][3]string{
		{`result < 1`, `"warnings": ["PromQL info: metric might not be a counter", "PromQL warning: bucket label is missing"]`, "Successful 0.5  map[warnings:"},
		{`result < 1`, `"infos": ["a remark"], "isPartial": false`, "Successful"},
		{`result < 1`, `"warnings": ["PromQL info: a remark", "receive series from store: EOF"]`, "Error 0.5 the answer is partial: receive series"},
		{`result < 1`, `"isPartial": true`, "Error 0.5 the answer is partial"},
		{`result > 1`, `"isPartial": true`, "Failed"},
	} {
		check(t, nil, `successCondition: '`+c[0]+`', provider: {prometheus: {address: "`+url+`", query: '`+c[1]+`'}}`, c[2])
	}
}

func TestACertificateIsCheckedUnlessInsecure(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	check(t, nil, `provider: {web: {url: "`+server.URL+`"}}`, "Error  the request failed: tls")
	check(t, nil, `provider: {web: {url: "`+server.URL+`", insecure: true}}`, "Successful")
}

func TestNoSecretShows(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	metrics := []string{
		`provider: {web: {url: "` + url + `", method: POST, body: "{{args.secret}}"}}`,
		`provider: {web: {url: "` + url + `", method: POST, jsonBody: {key: "{{args.secret}}"}}}`,
		`provider: {web: {url: "` + url + `/{{args.secret}}", headers: [{key: "{{args.secret}}", value: "{{args.secret}}"}]}}`,
		`provider: {web: {url: "` + url + `", method: "{{args.secret}}"}}`,
		`successCondition: "{{args.secret}}", provider: {web: {url: "` + url + `"}}`,
	}
	rapid.Check(t, func(r *rapid.T) {
		secret := "HIDDEN" + rapid.StringMatching(`[ "<&%/+é\\\n-]{0,4}`).Draw(r, "middle") + "HIDDEN" + rapid.SampledFrom([]string{"", "\n"}).Draw(r, "end")
		if got := take(t, vault{"team/args": {"secret": secret}}, rapid.SampledFrom(metrics).Draw(r, "metric")); strings.Contains(got, "HIDDEN") {
			r.Fatalf("%s", got)
		}
	})
}

func TestABusyAPIServerIsNoMeasurement(t *testing.T) {
	if _, err := prepare(t, New(Config{}), vault{"team/args": nil}, `provider: {web: {url: u}}`); !errors.Is(err, ErrUnreadable) {
		t.Errorf("got %v", err)
	}
}
