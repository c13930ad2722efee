package deletion

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A guard gives its outcome to the deletions of some causes to which it has an objection.
type guard struct {
	causes    Cause
	outcome   Outcome
	objection func(candidate) string
}

// guards are in order of precedence. Those that cost requests come last.
func guards() []guard {
	const removal = Prune | Cascade
	return []guard{
		{removal, Disown, candidate.notMarked},
		{removal, Disown, candidate.hasOwner},
		{removal, Disown, candidate.hasImpliedOwner},
		{Cascade, Disown, candidate.isTheApplication},
		{Prune, Disown, candidate.isManagedNamespace},
		{Prune, Disown, candidate.isWantedUnderAnotherName},
		{Hook, Refuse, candidate.isAnotherApplicationsObject},

		{Prune, Skip, candidate.notPruning},
		{Prune, Skip, candidate.pruneIsOff},
		{Recreate, Skip, candidate.notForced},

		{removal | Recreate | Hook, Keep, candidate.definesKind},
		{Recreate | Hook, Keep, candidate.isNamespace},
		{removal, Keep, candidate.asksToStay},
		{Prune, Keep, candidate.renderIsIncomplete},
		{Prune, Keep, candidate.comparisonIsIncomplete},
		{Prune, Keep, candidate.isInUse},
		{removal, Keep, candidate.ownsAWantedObject},
		{removal, Keep, candidate.holdsTheApplication},
		{removal, Keep, candidate.holdsASparedObject},
		{Recreate, Keep, candidate.appliesOnServer},
		{Recreate, Keep, candidate.wouldCascade},
		{Recreate, Keep, candidate.isProtectedFromForce},
		{Recreate, Keep, candidate.isVolumeToKeep},
		{Hook, Keep, candidate.isHookToKeep},
		{Hook, Keep, candidate.isSecretToPatch},

		{removal, Refuse, candidate.hasMalformedOption},
		{removal, Wait, candidate.lacksConfirmation},

		{removal, Inspect, candidate.lacksEvidence},
		{removal, Keep, candidate.isNeeded},
		// A later sync can make up for a prune. After a cascade nothing is left to try again.
		{Prune, Keep, candidate.evidenceIsIncomplete},
		{Cascade, Wait, candidate.evidenceIsIncomplete},
	}
}

// A candidate is an object that would be deleted.
type candidate struct {
	*Guards
	Request
	key apply.Key
}

func when(objects bool, reason string) string {
	if objects {
		return reason
	}
	return ""
}

// options are the object's, then the operation's, and then the spec's, which a request written by hand may lack.
func (c candidate) options() argocd.Options {
	options := c.Options.For(c.Live)
	if policy := c.App.Spec.SyncPolicy; policy != nil {
		options = append(options, policy.SyncOptions...)
	}
	return options
}

func (c candidate) notMarked() string {
	switch installation := apply.Annotation(c.Live, v1alpha1.AnnotationInstallationID); {
	case c.Tracking.Owner(c.Live) != c.Instance:
		return "it does not carry the Application's mark"
	case c.Tracking.Method == argocd.TrackByLabel:
		return when(!argocd.WrittenBySync(c.Live), "no sync wrote it, so its label is a copy")
	case installation != c.Tracking.InstallationID:
		return "it belongs to the installation " + installation
	}
	return ""
}

func (c candidate) hasOwner() string {
	if owners := c.Live.GetOwnerReferences(); len(owners) > 0 {
		return fmt.Sprintf("it is owned by %s %s", owners[0].Kind, owners[0].Name)
	}
	return ""
}

// hasImpliedOwner knows the controllers that leave no owner reference.
func (c candidate) hasImpliedOwner() string {
	switch c.key.GroupKind().String() {
	case "Endpoints":
		return "Endpoints go with their Service"
	case "Secret":
		kind, _, _ := unstructured.NestedString(c.Live.Object, "type")
		issued := kind == "kubernetes.io/service-account-token" && apply.Annotation(c.Live, "kubernetes.io/service-account.uid") != ""
		return when(issued, "a token goes with its ServiceAccount")
	case "ClusterServiceVersion.operators.coreos.com":
		return when(apply.Annotation(c.Live, "olm.operatorGroup") != "", "it belongs to an OperatorGroup")
	case kindClaim:
		for _, set := range c.indexed().statefulSets {
			if reason := claimOf(set, c.key); reason != "" {
				return reason
			}
		}
	}
	return ""
}

func (c candidate) isTheApplication() string {
	return when(c.Home && is(c.key, kindApplication) && c.key.Namespace == c.App.Namespace && c.key.Name == c.App.Name, "it is the Application itself")
}

func (c candidate) isManagedNamespace() string {
	policy := c.App.Spec.SyncPolicy
	managed := policy != nil && policy.ManagedNamespaceMetadata != nil && is(c.key, kindNamespace) && c.key.Name == c.App.Spec.Destination.Namespace
	return when(managed, "it is the managed namespace")
}

// isWantedUnderAnotherName covers an object that two API groups serve, and a manifest that was given a namespace
// before its kind was known to have none.
func (c candidate) isWantedUnderAnotherName() string {
	index := c.indexed()
	if wanted, ok := index.wantedByUID[c.Live.GetUID()]; ok && wanted != c.key {
		return "the sources have it as " + wanted.String()
	}
	return when(index.missing[c.key], "the sources have it with a namespace")
}

func (c candidate) isAnotherApplicationsObject() string {
	other := c.otherOwner(c.Live)
	return when(other != "" && !argocd.IsHook(c.Live), "its name is taken by an object of the Application "+other)
}

// These two reasons are worded as scripts know them from Argo CD.
func (c candidate) notPruning() string { return when(!c.Prune, "requires pruning") }
func (c candidate) pruneIsOff() string { return when(c.options().Off("Prune"), "no prune") }

// forcesItself reads the manifest alone: among an Application's options, Force=true has no effect.
func (c candidate) forcesItself() bool { return c.Desired != nil && ownOptions(c.Desired).On("Force") }

// changesRole reports a binding that can get its new role in no other way. It holds no data.
func (c candidate) changesRole() bool {
	if c.Desired == nil || !is(c.key, "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io") {
		return false
	}
	role := func(obj *unstructured.Unstructured) []any {
		ref, _ := obj.Object["roleRef"].(map[string]any)
		return []any{ref["kind"], ref["name"]}
	}
	return !equality.Semantic.DeepEqual(role(c.Desired), role(c.Live))
}

func (c candidate) notForced() string {
	return when(!c.Force && !c.forcesItself() && !c.changesRole(), "it is not forced")
}

func (c candidate) definesKind() string {
	_, crd := apply.Defines(c.Live)
	return when(crd, "deleting a CustomResourceDefinition would delete all objects of its kind")
}

func (c candidate) isNamespace() string {
	return when(is(c.key, kindNamespace), "deleting a Namespace would delete all that it holds")
}

func (c candidate) asksToStay() string {
	option := "Prune=false"
	if c.Cause == Cascade {
		if option = "Delete=false"; c.options().Off("Delete") {
			return "it has " + option
		}
	}
	return c.sign(option)
}

// sign looks at the live object and at its manifest, which may not have been synced yet.
func (c candidate) sign(options ...string) string {
	for _, obj := range []*unstructured.Unstructured{c.Live, c.Desired} {
		if found := signOn(obj, options...); found != "" {
			return "it has " + found
		}
	}
	return ""
}

func (c candidate) comparisonIsIncomplete() string {
	return when(c.Unreadable != "", "an object of kind "+c.Unreadable+", which cannot be read, may still use it")
}

func (c candidate) renderIsIncomplete() string {
	return when(c.Undiscovered != "", "a chart may have left it out only because the discovery of "+c.Undiscovered+" fails")
}

func (c candidate) isInUse() string {
	if user, ok := c.indexed().users[c.key]; ok {
		return fmt.Sprintf("%s, which is in the sources, needs it", user)
	}
	return ""
}

// ownsAWantedObject looks ahead to the garbage collector, as when a Secret takes the place of its ExternalSecret.
func (c candidate) ownsAWantedObject() string {
	if dependent, ok := c.indexed().dependents[ownership{c.Live.GetUID(), c.Cause}]; ok {
		orphans := c.Cause == Prune && c.Options.Value("PrunePropagationPolicy") == "orphan"
		return when(!orphans, fmt.Sprintf("it owns %s, which would be deleted with it", dependent))
	}
	return ""
}

func (c candidate) holdsTheApplication() string {
	return when(c.Home && is(c.key, kindNamespace) && c.key.Name == c.App.Namespace, "it holds the Application itself")
}

// holdsASparedObject passes over what a controller has made, or deletes with its owner. Claims are left to [Guards.Need].
func (c candidate) holdsASparedObject() string {
	if !is(c.key, kindNamespace) || c.Live.GetDeletionTimestamp() != nil {
		return ""
	}
	for _, r := range c.indexed().contents[c.key.Name] {
		r.Order = c.Order
		held, verdict := candidate{c.Guards, r, apply.KeyOf(r.Live)}, c.Decide(r)
		if verdict.Spared() && (verdict.Outcome != Disown || argocd.WrittenBySync(r.Live) && held.hasImpliedOwner() == "") {
			return fmt.Sprintf("it holds %s, which stays: %s", held.key, verdict.Reason)
		}
	}
	return ""
}

func (c candidate) appliesOnServer() string {
	if c.Desired == nil {
		return ""
	}
	options := c.Options.For(c.Desired)
	return when(options.On("ServerSideApply") && !options.On("Replace"), "a server-side apply is forced only together with Replace=true")
}

func (c candidate) wouldCascade() string {
	cascades := slices.ContainsFunc(c.Live.GetFinalizers(), func(name string) bool { return strings.HasPrefix(name, v1alpha1.FinalizerResources) })
	return when(cascades && is(c.key, kindApplication), "deleting an Application would delete its objects")
}

func (c candidate) isProtectedFromForce() string {
	return when(!c.forcesItself(), c.sign(protections()...))
}

func (c candidate) isVolumeToKeep() string {
	return when(is(c.key, kindClaim, kindVolume) && (!c.forcesItself() || !c.Modified),
		"a volume is deleted only if its own manifest has changed and has Force=true")
}

// isHookToKeep spares no kind that runs once, since its old result would be taken for a new one.
// Helm runs a hook that makes a volume at the first install, but here it runs at every sync.
func (c candidate) isHookToKeep() string {
	if argocd.RunsOnce(c.key.Kind) {
		return ""
	}
	hook := c.Desired
	if hook == nil {
		hook = c.Live
	}
	scratch := argocd.DeletePolicyOf(hook).OnSuccess || apply.Annotation(hook, v1alpha1.AnnotationHookDeletePolicy) != ""
	if is(c.key, kindClaim, kindVolume) && !scratch {
		return "a volume is deleted only if it has " + v1alpha1.AnnotationHookDeletePolicy
	}
	return c.sign()
}

// isSecretToPatch spares a hook that outlasts its sync. A chart that is rendered while it is gone makes up new values.
func (c candidate) isSecretToPatch() string {
	if !is(c.key, "Secret") || c.Desired == nil || argocd.DeletePolicyOf(c.Desired).OnSuccess {
		return ""
	}
	live, desired := c.Live.Object, c.Desired.Object
	same := func(field string) bool { return equality.Semantic.DeepEqual(live[field], desired[field]) }
	sameType := same("type") || live["type"] == "Opaque" && desired["type"] == nil
	patchable := sameType && (live["immutable"] != true || same("immutable") && same("data"))
	return when(desired["data"] != nil && patchable, "a Secret is patched, so that its values are not lost")
}

func (c candidate) hasMalformedOption() string {
	if err := c.options().Check(); err != nil {
		return err.Error()
	}
	return ""
}

func (c candidate) lacksConfirmation() string {
	options, asks := c.options(), ""
	switch {
	case c.Approved:
	case options.Value("Prune") == "confirm":
		asks = "it has Prune=confirm"
	case c.Cause == Cascade && options.Value("Delete") == "confirm":
		asks = "it has Delete=confirm"
	case c.Cause == Cascade && c.indexed().confirm[c.key]:
		asks = "its manifest asks for confirmation"
	}
	return when(asks != "", asks+": set the annotation "+v1alpha1.AnnotationDeletionApproved+" to the current time")
}

func (c candidate) lacksEvidence() string {
	_, inspected := c.Evidence[c.key]
	_, hasNeighbours := NeighboursOf(c.key)
	return when(!inspected && c.Live.GetDeletionTimestamp() == nil && (hasNeighbours || len(WantedBy(c.Live, c.Instance)) > 0), "others may need it")
}

func (c candidate) isNeeded() string { return c.Evidence[c.key].Need }

func (c candidate) evidenceIsIncomplete() string {
	if err := c.Evidence[c.key].Err; err != nil {
		return "whether others need it cannot be told: " + err.Error()
	}
	return ""
}
