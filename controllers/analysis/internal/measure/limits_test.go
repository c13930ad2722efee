package measure

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func TestAnEndlessAnswerIsRefusedWithinBounds(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, bounded.Endless("[0,")) })
	secrets := vault{
		"fleet/datadog":  {"address": url, "api-key": "KEY", "app-key": "KEY"},
		"fleet/newrelic": {"base-url-nerdgraph": url, "personal-api-key": "KEY", "account-id": "1"},
	}
	for _, provider := range []string{`web: {url: "URL"}`, `prometheus: {address: "URL", query: q}`, `datadog: {query: q}`, `newRelic: {query: q}`} {
		bounded.Run(t, func() {
			check(t, secrets, "provider: {"+strings.Replace(provider, "URL", url, 1)+"}", "Error  the answer is longer than")
		})
	}
}

func TestAPathThatMultipliesIsStoppedWithinBounds(t *testing.T) {
	var document any = 7.0
	for range 1000 {
		document = []any{document}
	}
	for text, want := range map[string]string{
		"{$" + strings.Repeat("[0,0]", 40) + "}":   "more than 500000 matches",
		"{$" + strings.Repeat("[0,0]", 40) + ".x}": "deadline",
		"{$" + strings.Repeat("..[*]", 5) + ".x}":  "deadline",
		"{$[?(@..[*]..[*]..[*]..[*].x)]}":          "deadline",
	} {
		ctx := t.Context()
		if want == "deadline" {
			ctx = shortly(t)
		}
		paths, err := parsePaths(text)
		if err != nil {
			t.Fatal(err)
		}
		bounded.Run(t, func() { _, err = findAll(ctx, paths, document) })
		if err == nil || !strings.Contains(err.Error(), want) && !errors.Is(err, errTooSlow) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// shortly stands in for the limit of time, which would make the tests slow.
func shortly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestACostlyConditionIsStoppedWithinBounds(t *testing.T) {
	const doubled = `reduce(1..64, [#acc, #acc], 0)`
	rows := make([]any, 100_000)
	for i := range rows {
		rows[i] = map[string]any{"n": float64(i)}
	}
	result := map[string]any{"rows": rows, "text": strings.Repeat("x", 3<<20), "json": "[" + strings.Repeat(`{"":0},`, 400_000) + "0]"}
	for condition, want := range map[string]string{
		`all(result.rows, all(result.rows, all(result.rows, .n >= 0)))`: "deadline",
		`result.text matches "(x|y){1000}(x|y){1000}z"`:                 "deadline",
		strings.Repeat(`result.rows[1:] != result.rows[:-1] && reverse(result.rows)[0] in result.rows && `, 3) + "all(result.rows, # in result.rows)": "deadline",
		`result.text matches "` + strings.Repeat("x{1000}", 500) + `"`:                                                                                "memory budget",
		`len(reduce(1..64, #acc + #acc, "x")) > 0`:                                                                                                    "memory budget",
		`let s = repeat("x", 100000); len(replace(s, "x", s)) > 0`:                                                                                    "memory budget",
		`let s = repeat("x", 100000); len(join(map(1..99999, s))) > 0`:                                                                                "memory budget",
		`len(toJSON(` + doubled + `)) > 0`:                                                                                                            "memory budget",
		doubled + ` == ` + doubled:                                                                                                                    "memory budget",
		`len(map(1..1000, upper(result.text))) > 0`:                                                                                                   "memory budget",
		`len(map(1..1000, result.text + "x")) > 0`:                                                                                                    "memory budget",
		`len(map(1..1000, groupBy(result.rows, 0))) > 0`:                                                                                              "memory budget",
		`len(fromJSON(result.json)) > 0`:                                                                                                              "memory budget",
		`len(split(result.text, "")) > 0`:                                                                                                             "memory budget",
		`let r = result.rows; len(concat(r` + strings.Repeat(", r", 2000) + `)) > 0`:                                                                  "memory budget",
		`len(uniq(result.rows)) > 0`:                                                                                                                  "could take more",
		`trim(result.text, repeat("é", 100000) + "x") == ""`:                                                                                          "could take more",
	} {
		// Without a limit of time, as a busy machine would reach that first.
		ctx := t.Context()
		if want == "deadline" {
			ctx = shortly(t)
		}
		bounded.Run(t, func() {
			if _, err := evaluate[bool](parseExpression(condition, newMeter(ctx)), result); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.80s: got %v, want %q", condition, err, want)
			}
		})
	}
}

// The library, left to itself, says what each expression is worth.
func TestTheMeterChangesNoValue(t *testing.T) {
	result := map[string]any{"rows": []any{map[string]any{"n": 2.0, "s": "a,b"}, map[string]any{"n": 1.0, "s": "C"}}, "code": 204.0, "none": nil}
	for _, text := range []string{
		`result.rows | map(.n) | sort() | reverse() | first()`, `sum(result.rows, .n) / len(result.rows)`, `median(map(result.rows, .n))`,
		`max(1, result.code, [3, 4])`, `sortBy(result.rows, .n, "desc")[0].s`, `keys(groupBy(result.rows, .n > 0))`,
		`result.none?.x.y ?? "none"`, `result.rows[0].s[1:]`, `result.none?.f() == nil`,
		`result.code in [200, 204]`, `int(result.code) in 200..299`, `result.code not in [1]`, `"n" in result.rows[0]`, `1 < result.code < 300`,
		`split(result.rows[0].s, ",")`, `lower(result.rows[1].s) + "x"`, `result.rows[0].s matches "^a,[b-c]$"`, `"a" not matches "b"`,
		`fromJSON(toJSON(result.rows))`, `reduce(result.rows, #acc + .n + #index, 0)`, `uniq(concat(result.rows, result.rows))`,
		`let a = {x: 1}; a.x == 1 ? round(2.5) : abs(-1)`, `trim(" a ") + string(1) + type(result.none)`, `get(result, "missing")`,
		`(date("2026-01-02") - duration("1h")).Unix()`, `date("2026-01-02").Add(duration("1h")).In(timezone("UTC")).Format("15")`,
		`now() - now() < duration("1h")`, `count(result.rows, .n > 1) == 1 && one(result.rows, .s contains "C")`, `find(result.rows, .n == 1).s`,
		strings.Repeat("abs(1 + ", 60) + "1" + strings.Repeat(")", 60),
	} {
		want, err := expr.Eval(text, map[string]any{"result": result})
		got, meteredErr := parseExpression(text, newMeter(t.Context())).run(result)
		if err != nil || meteredErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v; want %v, %v", text, got, meteredErr, want, err)
		}
	}
}
