package resource

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

const (
	maxItems = 10_000
	// maxManifest leaves room under etcd's 1.5 MiB for the rest of a slice.
	maxManifest = 1 << 20
	// Results are cut to fit a status, which holds three sets of them.
	maxResults, maxTags, maxMessage = 20, 10, 1024
)

// Output is what a synthesizer wrote.
type Output struct {
	Results   []enov1.Result
	manifests []string
	index     map[apply.Key]int
}

// Failed returns the output that stands for a synthesis without one.
func Failed(message string) *Output {
	return &Output{Results: []enov1.Result{{Severity: enov1.SeverityError, Message: Clip(message)}}}
}

// ReadOutput reads a synthesizer's standard output. One that reports an error has only its results.
// Errors go into a status, so they name the item at fault and quote none of its data.
func ReadOutput(stdout []byte, checker *Checker) (*Output, error) {
	var list struct {
		Kind    string            `json:"kind"`
		Items   []json.RawMessage `json:"items"`
		Results []enov1.Result    `json:"results"`
	}
	if err := decode(stdout, &list); err != nil {
		return nil, err
	}
	out := &Output{Results: trimResults(list.Results), index: map[apply.Key]int{}}
	switch {
	case slices.ContainsFunc(out.Results, isError):
		return out, nil
	case list.Kind != "ResourceList" && list.Items == nil:
		// Taken for an empty list, this would prune everything.
		return nil, errors.New("the output is not a ResourceList")
	case len(list.Items) > maxItems:
		return nil, fmt.Errorf("the output has %d items, more than the limit of %d", len(list.Items), maxItems)
	}
	for i, item := range list.Items {
		if key, err := out.add(item, checker); err != nil && key.Kind != "" && key.Name != "" {
			return nil, fmt.Errorf("items[%d] (%s): %w", i, key, err)
		} else if err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return out, nil
}

func decode(stdout []byte, list any) error {
	stdout = bytes.TrimPrefix(stdout, []byte("\ufeff"))
	var (
		syntax   *json.SyntaxError
		mistyped *json.UnmarshalTypeError
	)
	switch err := json.Unmarshal(stdout, list); {
	case len(bytes.TrimSpace(stdout)) == 0:
		return errors.New("the output is empty; it must be one ResourceList in JSON")
	case errors.As(err, &syntax):
		return fmt.Errorf("the output is not valid JSON at byte %d of %d; it must be one ResourceList in JSON", syntax.Offset, len(stdout))
	case errors.As(err, &mistyped) && mistyped.Field != "":
		return fmt.Errorf("the output is not a ResourceList: its field %s has the wrong type", mistyped.Field)
	case err != nil:
		return errors.New("the output is not a ResourceList")
	}
	return nil
}

func (o *Output) add(item json.RawMessage, checker *Checker) (apply.Key, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, item); err != nil {
		return apply.Key{}, err
	}
	manifest := compact.String()
	r, err := parse(manifest)
	if err != nil {
		return r.Key, err
	}
	if storedSize(manifest) > maxManifest {
		return r.Key, fmt.Errorf("larger than the limit of %d MiB for one object", maxManifest>>20)
	}
	if _, err := r.Settings(nil); err != nil && len(o.Results) < maxResults {
		o.Results = append(o.Results, enov1.Result{Severity: "warning", Message: Clip(fmt.Sprintf("%s: %v", r.Key, err))})
	}
	for _, check := range r.Checks {
		if _, err := checker.compile(check); err != nil {
			return r.Key, err
		}
	}
	if i, seen := o.index[r.Key]; !seen {
		o.index[r.Key] = len(o.manifests)
		o.manifests = append(o.manifests, manifest)
	} else if !alike(manifest, o.manifests[i]) {
		return r.Key, errDuplicate
	}
	return r.Key, nil
}

func isError(r enov1.Result) bool {
	return r.Severity == enov1.SeverityError
}

func trimResults(results []enov1.Result) []enov1.Result {
	if len(results) > maxResults {
		if i := slices.IndexFunc(results, isError); i >= maxResults {
			results[maxResults-1] = results[i]
		}
		results = results[:maxResults]
	}
	for i, result := range results {
		results[i] = enov1.Result{Message: Clip(result.Message), Severity: Clip(result.Severity)}
		keys := slices.Sorted(maps.Keys(result.Tags))
		for _, key := range keys[:min(len(keys), maxTags)] {
			if results[i].Tags == nil {
				results[i].Tags = map[string]string{}
			}
			results[i].Tags[plan.Shorten(key, 64)] = plan.Shorten(result.Tags[key], 256)
		}
	}
	return results
}

// Clip cuts a message to the length that a status keeps.
func Clip(message string) string {
	return plan.Shorten(message, maxMessage)
}
