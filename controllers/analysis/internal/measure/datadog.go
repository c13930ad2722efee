package measure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const (
	datadogAddress = "https://api.datadoghq.com"
	// maxGroups is how many groups a measurement names. Conditions see all.
	maxGroups = 50
)

// datadogAccount takes the address from where it takes the keys, so that a run cannot have them sent elsewhere.
func (m *Measurer) datadogAccount(ctx context.Context, c client.Reader, runNamespace string, ref v1alpha1.SecretRef) (Account, error) {
	account, namespace, name := m.config.Datadog, m.config.Namespace, cmp.Or(ref.Name, "datadog")
	if ref.Namespaced {
		if namespace = runNamespace; ref.Name == "" {
			return Account{}, errors.New("secretRef.namespaced needs secretRef.name")
		}
	}
	if ref.Name != "" || account.APIKey == "" || account.AppKey == "" {
		data, err := readSecret(ctx, c, namespace, name)
		if err != nil {
			return Account{}, err
		}
		if account = (Account{Address: data.text("address"), APIKey: data.text("api-key"), AppKey: data.text("app-key")}); account.APIKey == "" || account.AppKey == "" {
			return Account{}, fmt.Errorf("the Secret %s/%s needs api-key and app-key", namespace, name)
		}
	}
	account.Address = cmp.Or(account.Address, datadogAddress)
	return account, nil
}

func checkDatadog(spec *v1alpha1.DatadogMetric) error {
	switch {
	case (spec.Query == "") == (len(spec.Queries) == 0):
		return errors.New("use either query or queries")
	case spec.APIVersion != "v2" && (spec.Query == "" || spec.Formula != "" || spec.Aggregator != ""):
		return errors.New("queries, formula and aggregator need apiVersion v2")
	case spec.Formula != "" && len(spec.Queries) == 0:
		return errors.New("formula needs queries")
	case spec.Formula == "" && len(spec.Queries) > 1:
		return errors.New("several queries need a formula")
	}
	return nil
}

func (m *Measurer) datadog(ctx context.Context, req *Request) (reading, error) {
	spec := req.Metric.Provider.Datadog
	window, err := duration("interval", spec.Interval, 5*time.Minute)
	if err = cmp.Or(err, checkDatadog(spec)); err != nil {
		return reading{}, err
	}
	s, err := m.site(req, req.account.Address, false)
	if err != nil {
		return reading{}, err
	}
	s.header.Set("DD-API-KEY", req.account.APIKey)
	s.header.Set("DD-APPLICATION-KEY", req.account.AppKey)
	now := time.Now()
	if spec.APIVersion == "v2" {
		return datadogScalar(ctx, s, spec, now.Add(-window), now)
	}
	return datadogSeries(ctx, s, spec.Query, now.Add(-window), now)
}

// noData has a nil result, which default() and isNil() test for.
func noData() reading { return reading{results: []any{nil}, value: "[]"} }

// datadogSeries reads the newest point of each series. A null is a gap, and not a zero.
func datadogSeries(ctx context.Context, s *site, query string, from, to time.Time) (reading, error) {
	target := s.url.JoinPath("api/v1/query")
	target.RawQuery = url.Values{"query": {query}, "from": {strconv.FormatInt(from.Unix(), 10)}, "to": {strconv.FormatInt(to.Unix(), 10)}}.Encode()
	var answer struct {
		Status, Error string
		Series        []struct{ Pointlist [][2]*float64 }
	}
	if err := s.call(ctx, target, nil, &answer); err != nil {
		return reading{}, err
	}
	if answer.Status == "error" || answer.Error != "" {
		return reading{}, fmt.Errorf("the query failed: %s", answer.Error)
	}
	var newest []float64
	for _, series := range answer.Series {
		for _, point := range slices.Backward(series.Pointlist) {
			if point[1] != nil {
				newest = append(newest, *point[1])
				break
			}
		}
	}
	if len(newest) == 0 {
		return noData(), nil
	}
	return numbers(newest...), nil
}

type datadogColumn struct {
	Type   string
	Values json.RawMessage
}

func datadogScalar(ctx context.Context, s *site, spec *v1alpha1.DatadogMetric, from, to time.Time) (reading, error) {
	named := spec.Queries
	if spec.Query != "" {
		named = map[string]string{"query": spec.Query}
	}
	var queries []map[string]string
	for _, name := range slices.Sorted(maps.Keys(named)) {
		queries = append(queries, map[string]string{
			"data_source": "metrics", "name": name, "query": named[name], "aggregator": cmp.Or(spec.Aggregator, "last"),
		})
	}
	attributes := map[string]any{"from": from.UnixMilli(), "to": to.UnixMilli(), "queries": queries}
	if spec.Formula != "" {
		attributes["formulas"] = []map[string]string{{"formula": spec.Formula}}
	}
	var answer struct {
		Errors string
		Data   struct {
			Attributes struct{ Columns []datadogColumn }
		}
	}
	question := map[string]any{"data": map[string]any{"type": "scalar_request", "attributes": attributes}}
	if err := s.call(ctx, s.url.JoinPath("api/v2/query/scalar"), question, &answer); err != nil {
		return reading{}, err
	}
	if answer.Errors != "" {
		return reading{}, fmt.Errorf("the query failed: %s", answer.Errors)
	}
	return readColumns(answer.Data.Attributes.Columns)
}

type datadogGroup struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	row   int
}

// readColumns gives numbers, or for a query with `by {tag}` a list, however many groups it has.
func readColumns(columns []datadogColumn) (reading, error) {
	var all []float64
	var rows []int
	tags, grouped := map[int][]string{}, false
	for _, column := range columns {
		var err error
		var names [][]string
		var values []*float64
		if column.Type == "group" {
			err, grouped = json.Unmarshal(column.Values, &names), true
		} else if column.Values != nil {
			err = json.Unmarshal(column.Values, &values)
		}
		if err != nil {
			return reading{}, fmt.Errorf("cannot read the answer: %w", err)
		}
		for row, name := range names {
			tags[row] = append(tags[row], name...)
		}
		for row, value := range values {
			if value != nil {
				all, rows = append(all, *value), append(rows, row)
			}
		}
	}
	if len(all) == 0 {
		return noData(), nil
	}
	if !grouped {
		return numbers(all...), nil
	}
	groups := make([]datadogGroup, len(all))
	for i, value := range all {
		groups[i] = datadogGroup{Value: value, row: rows[i]}
	}
	got := list(all)
	got.metadata = map[string]string{}
	if len(groups) > maxGroups {
		// The culprit is at one end or the other.
		slices.SortStableFunc(groups, func(a, b datadogGroup) int { return cmp.Compare(a.Value, b.Value) })
		groups, got.metadata["groups_truncated"] = slices.Delete(groups, maxGroups/2, len(groups)-maxGroups/2), "true"
	}
	for i, group := range groups {
		groups[i].Name = strings.Join(tags[group.row], ",")
	}
	text, err := json.Marshal(groups)
	got.metadata["groups"] = string(text)
	return got, err
}
