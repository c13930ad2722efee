package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

const (
	annotationMigrationManager = "argocd.argoproj.io/client-side-apply-migration-manager"
	// conditionUnknownField names fields of manifests that the server does not store.
	conditionUnknownField v1alpha1.ConditionType = "UnknownFieldWarning"
)

// Change returns the apply that a sync with these options makes. live may be nil.
func (s *Subject) Change(desired, live *unstructured.Unstructured, options argocd.Options) apply.Change {
	c := apply.Change{Desired: desired, Live: live, Manager: argocd.FieldManager, ServerSide: options.On("ServerSideApply") && !options.On("Replace")}
	if live != nil {
		if c.Last = apply.LastApplied(live); c.Last != nil {
			c.Last = diff.FoldSecret(c.Last)
		}
	}
	if c.ServerSide && !options.Off("ClientSideApplyMigration") {
		c.From = []string{cmp.Or(s.App.Annotations[annotationMigrationManager], apply.KubectlManager)}
	}
	return c
}

// A verdict says what a sync would do to one object.
type verdict struct {
	// predicted is nil if it would do nothing.
	predicted *unstructured.Unstructured
	// unstored names the fields that the server would drop.
	unstored string
	// rejection is the server's refusal of the dry run, and doubtful says that nothing else can tell.
	rejection error
	doubtful  bool
	// provisional says that a change to some other object, such as a policy or a CRD, may overturn it.
	provisional bool
	// asked says that it cost a dry run.
	asked bool
}

// A differ diffs the objects of one comparison.
type differ struct {
	*Subject
	Input
	// alwaysAsk and mutations are the compare options ServerSideDiff and IncludeMutationWebhook.
	alwaysAsk, mutations bool
	// definitions holds the Application's CRDs by the kinds that they define.
	definitions map[schema.GroupKind]*Item
	// timeouts holds the kinds whose dry run has timed out. A webhook that hangs would hold up each of their objects.
	timeouts map[schema.GroupKind]error
}

// diffAll fills in the items' diffs. An object that cannot be diffed does not hinder the others.
func (s *Subject) diffAll(ctx context.Context, in Input, c *Comparison) error {
	options := argocd.Split(s.App.Annotations[v1alpha1.AnnotationCompareOptions])
	d := differ{
		Subject: s, Input: in, definitions: map[schema.GroupKind]*Item{}, timeouts: map[schema.GroupKind]error{},
		alwaysAsk: options.On("ServerSideDiff") || (in.ServerSide && !options.Off("ServerSideDiff")), mutations: options.On("IncludeMutationWebhook"),
	}
	var crds, others []*Item
	for i := range c.Items {
		item := &c.Items[i]
		if item.Hook || item.Desired == nil || item.Refusal != nil || item.Doubt != nil {
			continue
		}
		if kind, ok := apply.Defines(item.Desired); ok && item.Live != nil {
			d.definitions[kind], crds = item, append(crds, item)
		} else {
			others = append(others, item)
		}
	}
	for _, item := range slices.Concat(crds, others) {
		v, err := d.diff(ctx, item)
		switch {
		case errors.As(err, &diff.MalformedError{}):
			item.Refusal = err
		case errors.As(err, &Fault{}), errors.As(err, &diff.QueryError{}):
			// A sync must not pass over it as unchanged, nor force it as changed.
			item.Doubt, item.Diff.Modified = err, !s.SyncOptions().For(item.Desired).On("Force")
			c.warn(v1alpha1.ConditionComparisonError, "%s: %v", item.Key, err)
		case err != nil:
			return fmt.Errorf("%s: %w", item.Key, err)
		case v.doubtful:
			item.Doubt = fmt.Errorf("only a dry run can compare it, and the server refused that: %w", v.rejection)
			c.warn(v1alpha1.ConditionComparisonError, "%s: %v", item.Key, item.Doubt)
		case v.unstored != "" && !item.Diff.Modified && !s.SyncOptions().For(item.Desired).Off("Validate"):
			c.warn(conditionUnknownField, "%s: the server does not store %s", item.Key, v.unstored)
		}
	}
	return nil
}

// diff fills in item.Diff.
func (d differ) diff(ctx context.Context, item *Item) (verdict, error) {
	live, crd := d.remarked(item), d.definitions[item.GroupKind()]
	if live == nil {
		p, err := d.Rules.Predict(apply.Change{Desired: item.Desired})
		item.Diff = p.Result
		return verdict{}, err
	}
	var schemaVersion int64
	if crd != nil {
		schemaVersion = crd.Live.GetGeneration()
	}
	fingerprint, err := d.Rules.Fingerprint(item.Desired, live,
		fmt.Sprint(d.SyncOptions(), d.alwaysAsk, d.mutations, schemaVersion), d.App.Annotations[annotationMigrationManager])
	if err != nil {
		return verdict{}, err
	}
	v, known := d.Memo.recall(item.Key, fingerprint)
	if !known {
		if v, err = d.judge(ctx, item, live); err != nil {
			return v, err
		}
		// A predicted object is not worth its memory, unless it cost a request.
		if v.asked || v.predicted == nil {
			d.Memo.keep(item.Key, fingerprint, v)
		}
	}
	item.Diff, item.Rejection = d.Rules.Unchanged(live), v.rejection
	switch {
	case v.predicted != nil:
		item.Diff.Predicted, item.Diff.Modified = v.predicted, true
	case v.unstored != "" && crd != nil && crd.Diff.Modified:
		// The same sync may be about to give the kind those fields.
		item.Diff.Modified = true
	}
	return v, nil
}

// judge predicts the outcome of a sync, and asks the server for a dry run of it where that is in doubt.
func (d differ) judge(ctx context.Context, item *Item, live *unstructured.Unstructured) (v verdict, err error) {
	// Ignored fields keep their live values, in case they cannot be changed.
	desired, err := d.Rules.Respect(item.Desired, live, true)
	if err != nil {
		return v, Fault{fmt.Errorf("ignoreDifferences: %w", err)}
	}
	change := d.Change(desired, live, d.SyncOptions().For(item.Desired))
	p, err := d.Rules.Predict(change)
	switch {
	case errors.As(err, &diff.MalformedError{}):
		return v, err
	case err != nil:
		return v, Fault{err}
	case d.NoDryRuns:
		p.Modified = p.Modified && !p.MayBeDefaults
		return verdictOf(p.Result), nil
	case p.Sure && !d.alwaysAsk:
		return verdictOf(p.Result), nil
	}
	v, err = d.ask(ctx, change, p)
	v.asked = true
	return v, err
}

func verdictOf(result diff.Result) (v verdict) {
	if result.Modified {
		v.predicted = result.Predicted
	}
	return v
}

// ask makes the dry run. If the server refuses it, the prediction stands, and a sync will say why or replace the object.
func (d differ) ask(ctx context.Context, change apply.Change, p diff.Prediction) (verdict, error) {
	kind := apply.KeyOf(change.Live).GroupKind()
	var answer *unstructured.Unstructured
	err := d.timeouts[kind]
	if err == nil {
		answer, err = d.Live.Server().WriteDryRun(ctx, change)
	}
	if apierrors.IsTimeout(err) {
		d.timeouts[kind] = err
	}
	if aboutObject(err) {
		v := verdictOf(p.Result)
		v.rejection, v.doubtful, v.provisional = err, p.MayBeDefaults && !apierrors.IsInvalid(err), true
		return v, nil
	}
	if err != nil {
		return verdict{}, err
	}
	result, err := d.read(ctx, change, p, answer)
	v := verdictOf(result)
	_, builtIn := apply.GoType(answer)
	v.unstored = diff.Unstored(change.Desired, answer)
	v.provisional = v.unstored != "" && !builtIn
	return v, err
}

// read compares the live object with the answer to a dry run.
func (d differ) read(ctx context.Context, change apply.Change, p diff.Prediction, answer *unstructured.Unstructured) (diff.Result, error) {
	if !change.ServerSide && !d.alwaysAsk {
		return d.Rules.Confirm(change, p, answer)
	}
	result, err := d.Rules.Judge(change, answer, d.mutations)
	if err != nil || !result.Modified || answer.GetResourceVersion() == change.Live.GetResourceVersion() {
		return result, err
	}
	// The answer is about a newer state of the object, and what others have written since is not drift.
	newer, err := d.Live.Server().Get(ctx, change.Live)
	if err != nil || newer == nil {
		return result, err
	}
	change.Live = newer
	if again, err := d.Rules.Judge(change, answer, d.mutations); err != nil || !again.Modified {
		return again, err
	}
	return result, nil
}

// aboutObject reports whether err is an answer that another object need not get.
func aboutObject(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && !apierrors.IsUnauthorized(err) && !apierrors.IsTooManyRequests(err)
}

// remarked returns the live object as if an outdated tracking mark had been replaced.
func (s *Subject) remarked(item *Item) *unstructured.Unstructured {
	if item.Live == nil || !s.Settings.Tracking.Outdated(item.Live, s.Instance) {
		return item.Live
	}
	live := item.Live.DeepCopy()
	if label := s.Settings.Tracking.Label; apply.Label(item.Desired, label) == "" {
		unstructured.RemoveNestedField(live.Object, "metadata", "labels", label)
	}
	if s.Stamp(live) != nil {
		return item.Live
	}
	return live
}
