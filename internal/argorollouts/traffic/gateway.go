package traffic

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// gateway sets the weights in Gateway API routes, and adds header rules to them.
type gateway struct {
	namespace            string
	sets                 []routeSet
	labelKey, labelValue string // the mark of a route in the middle of a release, for GitOps tools to go by
	invalid              error
}

func (g gateway) supports(f feature) bool {
	if f == headerRoutes {
		return slices.ContainsFunc(g.sets, func(s routeSet) bool {
			return slices.ContainsFunc(s.named, func(r gatewayRoute) bool { return r.UseHeaderRoutes })
		})
	}
	return f != mirrorRoutes
}

func (g gateway) objects(o *Objects, d desired) (refs []Ref, _ error) {
	namespace := cmp.Or(g.namespace, d.rollout.Namespace)
	if err := o.admit(namespace); err != nil {
		return nil, err
	}
	var errs []error
	for _, set := range g.sets {
		routes, err := set.routes(o, namespace)
		errs = append(errs, err)
		for _, route := range routes {
			refs = append(refs, Ref{set.kind, client.ObjectKey{Namespace: namespace, Name: route.Name}})
		}
	}
	return refs, errors.Join(errs...)
}

func (g gateway) reads(o *Objects, d desired) []Query {
	queries := o.experimentServices(d)
	for _, set := range g.sets {
		if list, err := set.list(cmp.Or(g.namespace, d.rollout.Namespace)); set.selector != nil && err == nil && o.admit(list.Key.Namespace) == nil {
			queries = append(queries, list)
		}
	}
	return queries
}

func (g gateway) route(e *Editor, d desired) error {
	namespace := cmp.Or(g.namespace, d.rollout.Namespace)
	if err := e.objects.admit(namespace); err != nil {
		return err
	}
	var errs []error
	for _, set := range g.sets {
		routes, err := set.routes(e.objects, namespace)
		errs = append(errs, err)
		for _, route := range routes {
			ref := Ref{set.kind, client.ObjectKey{Namespace: namespace, Name: route.Name}}
			errs = append(errs, e.editCustom(d, ref, func(spec node, added *additions) error {
				g.mark(d, added)
				return routeRules(e, d, ruleEdit{spec, added, route.UseHeaderRoutes})
			}))
		}
	}
	if len(errs) == len(g.sets) && errors.Join(errs...) == nil {
		return misfitf("the selectors match no route in namespace %s", namespace)
	}
	return errors.Join(errs...)
}

// mark keeps the label on the route for as long as any Rollout diverts traffic on it.
func (g gateway) mark(d desired, added *additions) {
	switch route := added.object; {
	case g.labelKey == "":
	case d.Weight > 0 || len(d.Experiments) > 0 || len(d.headerRoutes()) > 0:
		added.note(labelEntry(g.labelKey))
		route.SetLabels(withValue(route.GetLabels(), g.labelKey, g.labelValue))
	case !added.theirs(labelEntry(g.labelKey)):
		route.SetLabels(withValue(route.GetLabels(), g.labelKey, ""))
	}
	releaseLabels(added)
}

func releaseLabels(added *additions) {
	for _, key := range valuesOf(added.before, "label:") {
		if added.dropped(labelEntry(key)) && !added.theirs(labelEntry(key)) {
			added.object.SetLabels(withValue(added.object.GetLabels(), key, ""))
		}
	}
}

func releaseRules(spec node, added *additions) {
	rules := slices.DeleteFunc(spec.list("rules"), func(rule node) bool { return addedRule(added, rule) })
	for _, rule := range rules {
		rule.setList("backendRefs", backends(rule.list("backendRefs")).shares(added.owner.Namespace).released(added))
	}
	spec.setList("rules", rules)
	releaseLabels(added)
}

// addedRule knows a header rule of the Rollout from its noted additions alone.
func addedRule(added *additions, rule node) bool {
	refs, matches := backends(rule.list("backendRefs")).shares(added.owner.Namespace), rule.list("matches")
	return len(refs.list) == 1 && len(matches) > 0 &&
		slices.ContainsFunc(matches[0].list("headers"), func(header node) bool { return added.ours(entryOf(header)) }) &&
		added.hadPair(func(had pair) bool { return refs.find(had.canary) != nil })
}

type ruleEdit struct {
	spec    node
	added   *additions
	headers bool
}

func routeRules(e *Editor, d desired, edit ruleEdit) error {
	rules := edit.spec.list("rules")
	var headerRules []node
	found := false
	for _, rule := range rules {
		refs := backends(rule.list("backendRefs")).restored(d, edit.added)
		if rule.setList("backendRefs", refs); !refs.splits(d) {
			continue
		}
		found = true
		refs, err := refs.weigh(e, d, edit.added)
		if err != nil {
			return err
		}
		rule.setList("backendRefs", refs)
		for _, route := range d.headerRoutes() {
			if edit.headers {
				headerRules = append(headerRules, headerRule(rule, refs.find(d, d.services().canary), route, edit.added))
			}
		}
	}
	if !found {
		return misfitf("no rule has both %s and %s among its backendRefs", d.services().stable, d.services().canary)
	}
	edit.spec.setList("rules", replaceOwn(rules, func(rule node) bool { return edit.isHeaderRule(d, rule) }, headerRules, 0))
	return nil
}

// headerRule is rule, narrowed to requests with all of the route's headers and sent to the canary alone.
// Having more header matches, it takes precedence over rule wherever it stands.
func headerRule(rule, canary node, route *v1alpha1.SetHeaderRoute, added *additions) node {
	rule, canary = rule.clone(), canary.clone()
	delete(rule, "name")
	delete(rule, "sessionPersistence")
	canary["weight"] = int64(1)
	rule.setList("backendRefs", []node{canary})
	matches := rule.list("matches")
	if len(matches) == 0 {
		matches = []node{{}}
	}
	for _, match := range matches {
		headers := match.list("headers")
		for _, wanted := range route.Match {
			header := headerMatch(wanted)
			added.note(entryOf(header))
			headers = slices.DeleteFunc(headers, func(h node) bool { return strings.EqualFold(h.text("name"), wanted.HeaderName) })
			headers = append(headers, header)
		}
		match.setList("headers", headers)
	}
	rule.setList("matches", matches)
	return rule
}

func headerMatch(match v1alpha1.HeaderRoutingMatch) node {
	kind, value := "RegularExpression", match.HeaderValue.Regex
	switch {
	case match.HeaderValue.Exact != "":
		kind, value = "Exact", match.HeaderValue.Exact
	case match.HeaderValue.Prefix != "":
		value = regexp.QuoteMeta(match.HeaderValue.Prefix) + ".*"
	}
	return node{"name": match.HeaderName, "type": kind, "value": value}
}

func entryOf(header node) entry { return headerEntry(header.text("name"), header.text("value")) }

// isHeaderRule knows a rule of ours by its one backend and its headers, as older CRDs give rules no name.
func (edit ruleEdit) isHeaderRule(d desired, rule node) bool {
	refs, matches := backends(rule.list("backendRefs")), rule.list("matches")
	if len(refs) != 1 || len(matches) == 0 {
		return false
	}
	if len(edit.added.pairs()) > 0 && addedRule(edit.added, rule) {
		return true
	}
	// Ping and pong swap roles before the rule is removed.
	if refs.find(d, d.services().canary) == nil && (d.canary().PingPong == nil || refs.find(d, d.services().stable) == nil) {
		return false
	}
	return slices.ContainsFunc(matches[0].list("headers"), func(header node) bool {
		return edit.added.ours(entryOf(header)) || edit.headers && stepsMatchHeader(d.canary().Steps, entryOf(header))
	})
}

// stepsMatchHeader recognises the rules that the plugin added before a takeover.
func stepsMatchHeader(steps []v1alpha1.CanaryStep, header entry) bool {
	return slices.ContainsFunc(steps, func(step v1alpha1.CanaryStep) bool {
		return step.SetHeaderRoute != nil && slices.ContainsFunc(step.SetHeaderRoute.Match, func(m v1alpha1.HeaderRoutingMatch) bool {
			return m.HeaderValue != nil && (entryOf(headerMatch(m)) == header || headerEntry(m.HeaderName, m.HeaderValue.Prefix+".*") == header)
		})
	})
}
