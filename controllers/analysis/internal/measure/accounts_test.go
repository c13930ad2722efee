package measure

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// The mocks follow the providers' API references. Each answers with the text of the query, so that a test can choose the reply.

func mockDatadog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("DD-API-KEY") != "api-0123" || r.Header.Get("DD-APPLICATION-KEY") != "app-4567" {
		http.Error(w, `{"errors":["Forbidden: `+r.Header.Get("DD-API-KEY")+`"]}`, http.StatusForbidden)
		return
	}
	var scalar struct {
		Data struct {
			Type       string
			Attributes struct {
				From, To int64
				Formulas []struct{ Formula string }
				Queries  []struct {
					Source                  string `json:"data_source"`
					Aggregator, Name, Query string
				}
			}
		}
	}
	from, _ := strconv.Atoi(r.FormValue("from"))
	to, _ := strconv.Atoi(r.FormValue("to"))
	_ = json.NewDecoder(r.Body).Decode(&scalar)
	switch a := scalar.Data.Attributes; route(r) {
	case "GET /api/v1/query":
		if to-from == 300 {
			fmt.Fprint(w, r.FormValue("query"))
			return
		}
	case "POST /api/v2/query/scalar":
		if scalar.Data.Type == "scalar_request" && a.To-a.From == 300_000 && len(a.Queries) == len(a.Formulas)+1 &&
			a.Queries[0].Source == "metrics" && a.Queries[0].Aggregator != "" && a.Queries[0].Name != "" {
			fmt.Fprint(w, a.Queries[0].Query)
			return
		}
	}
	http.Error(w, `{"errors":["Bad Request"]}`, http.StatusBadRequest)
}

func route(r *http.Request) string { return r.Method + " " + r.URL.Path }

func mockNerdGraph(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables struct {
			Account, Timeout int
			NRQL             string
		}
	}
	switch err := json.NewDecoder(r.Body).Decode(&request); {
	case r.Header.Get("API-Key") != "NRAK-0123":
		http.Error(w, `{"errors":[{"message":"Invalid API key"}]}`, http.StatusUnauthorized)
	case err != nil || route(r) != "POST /graphql" || r.Header.Get("Content-Type") != "application/json" ||
		!strings.Contains(request.Query, "actor { account(id: $account) { nrql(query: $nrql") || request.Variables.Account != 42 || request.Variables.Timeout != 5:
		http.Error(w, "bad request", http.StatusBadRequest)
	case !json.Valid([]byte(request.Variables.NRQL)):
		fmt.Fprint(w, `{"data":{"actor":{"account":{"nrql":null}}},"errors":[{"message":"NRQL Syntax Error"}]}`)
	default:
		fmt.Fprintf(w, `{"data":{"actor":{"account":{"nrql":{"results":%s}}}}}`, request.Variables.NRQL)
	}
}

func TestDatadog(t *testing.T) {
	url := serve(t, mockDatadog)
	secrets := vault{
		"fleet/datadog": {"address": url, "api-key": "api-0123\n", "app-key": "app-4567"},
		"team/revoked":  {"address": url, "api-key": "api-old", "app-key": "app-old"},
	}
	columns := func(list string) string {
		return `'{"data":{"type":"scalar_response","attributes":{"columns":[` + list + `]}}}'`
	}
	one := columns(`{"type":"number","name":"query","values":[0.25]}`)
	for _, c := range [][3]string{
		{`result < 1`, `query: '{"status":"ok","series":[{"pointlist":[[1000,9],[2000,0.5]]}]}'`, "Successful 0.5"},
		{`result < 1`, `query: '{"status":"ok","series":[{"pointlist":[[1000,9],[2000,null]]}]}'`, "Failed 9"},
		{`result < 1`, `query: '{"series":[{"pointlist":[[1000,0.5]]},{"pointlist":[[1000,9]]}]}'`, "Failed [0.5,9]"},
		{`default(result, 0) < 1`, `query: '{"series":[{"pointlist":[]},{"pointlist":[[1000,9]]}]}'`, "Failed 9"},
		{`result < 1`, `apiVersion: v2, query: ` + columns(`{"type":"number","values":[0.5]},{"type":"number","values":[0.5,9]}`), "Failed [0.5,0.5,9]"},
		{`result < 1`, `query: '{"status":"ok","series":[]}'`, "Error [] could not evaluate"},
		{`default(result, 0) < 1`, `query: '{"status":"ok","series":[]}'`, "Successful []"},
		{`default(result, 0) < 1`, `query: '{"status":"error","error":"Error parsing query","series":[]}'`, "Error  the query failed: Error parsing"},
		{`result < 1`, `apiVersion: v2, query: ` + one, "Successful 0.25"},
		{`result < 1`, `apiVersion: v2, aggregator: sum, formula: a/b, queries: {b: x, a: ` + one + `}`, "Successful 0.25"},
		{`isNil(result)`, `apiVersion: v2, query: ` + columns(`{"type":"number","values":[null]}`), "Successful []"},
		{`max(result) < 2`, `apiVersion: v2, query: ` + columns(`{"type":"group","values":[["eu"],["us"],["ap"]]},{"type":"number","values":[1,null,3]}`),
			`Failed [1,3]  map[groups:[{"name":"eu","value":1},{"name":"ap","value":3}]]`},
		{`isNil(result)`, `apiVersion: v2, query: '{"data":{"attributes":{"columns":[]}},"errors":"unknown metric"}'`, "Error  the query failed: unknown metric"},
		{``, `apiVersion: v2, queries: {a: x, b: z}`, "Error  several queries need a formula"},
		{``, `query: x, aggregator: sum`, "Error  queries, formula and aggregator need"},
		{``, `query: x, secretRef: {name: revoked, namespaced: true}`, `Error  received non 2xx response code: 403 {"errors":["Forbidden: *****"]}`},
		{``, `query: x, secretRef: {name: revoked}`, "Error  in namespace fleet"},
	} {
		check(t, secrets, `successCondition: '`+c[0]+`', provider: {datadog: {`+c[1]+`}}`, c[2])
	}
}

func TestNewRelic(t *testing.T) {
	url := serve(t, mockNerdGraph) + "/graphql"
	secrets := vault{
		"fleet/newrelic": {"base-url-nerdgraph": url, "account-id": "42", "personal-api-key": "NRAK-0123"},
		"fleet/revoked":  {"base-url-nerdgraph": url, "account-id": "42", "personal-api-key": "NRAK-old"},
		"fleet/other":    {"base-url-nerdgraph": url, "password": "x"},
	}
	for _, c := range [][3]string{
		{`result.rate >= 0.95`, `query: '[{"rate":0.99}]'`, `Successful {"rate":0.99}`},
		{`all(result, .rate >= 0.95)`, `query: '[{"rate":0.99},{"rate":0.5}]'`, "Failed"},
		{``, `query: '[]'`, "Error  no results"},
		{``, `query: SELEC`, "Error  the query failed: NRQL Syntax Error"},
		{``, `query: '[]', profile: revoked`, "Error  received non 2xx response code: 401"},
		{``, `query: '[]', profile: other`, "Error  the Secret fleet/other needs"},
	} {
		check(t, secrets, `successCondition: '`+c[0]+`', provider: {newRelic: {`+c[1]+`}}`, c[2])
	}
}

// Nothing is dialled here.
func TestWhereAccountsComeFrom(t *testing.T) {
	m := New(Config{Namespace: "fleet", Datadog: Account{APIKey: "environment", AppKey: "x"}})
	secrets := vault{
		"fleet/datadog": {"api-key": "default", "app-key": "x"}, "fleet/named": {"api-key": "fleet", "app-key": "x"}, "team/named": {"api-key": "team", "app-key": "x"},
		"fleet/newrelic": {"account-id": "1", "personal-api-key": "us"}, "fleet/eu": {"account-id": "1", "personal-api-key": "eu", "region": "EU"},
	}
	for provider, want := range map[string]string{
		`datadog: {}`:                         "environment https://api.datadoghq.com",
		`datadog: {secretRef: {name: named}}`: "fleet https://api.datadoghq.com",
		`datadog: {secretRef: {name: named, namespaced: true}}`: "team https://api.datadoghq.com",
		`newRelic: {query: q}`:              "us https://api.newrelic.com/graphql",
		`newRelic: {query: q, profile: eu}`: "eu https://api.eu.newrelic.com/graphql",
	} {
		if req, err := prepare(t, m, secrets, `provider: {`+provider+`}`); err != nil || req.account.APIKey+" "+req.account.Address != want {
			t.Errorf("%s: %+v, %v", provider, req.account, err)
		}
	}
}
