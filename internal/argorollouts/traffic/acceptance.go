package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const notSeen = "its router has not yet reported on the latest change"

// acceptance reads the status that a router has written on an object. Ingresses and TraefikServices have none to go by.
func (o *Objects) acceptance(ref Ref) (reporting bool, refusal string, _ error) {
	judge := gatewayAcceptance
	switch ref.Group() {
	case gatewayGroup:
	case istioGroup:
		judge = istioAcceptance
	default:
		return false, "", nil
	}
	obj, err := get[*unstructured.Unstructured](o, ref)
	if err != nil {
		return false, "", err
	}
	reporting, refusal = judge(obj.Object)
	return reporting, refusal, nil
}

// gatewayAcceptance asks every Gateway that the route is attached to, and needs at least one.
func gatewayAcceptance(route node) (reporting bool, refusal string) {
	metadata, accepted, detached := route.child("metadata"), false, ""
	for _, parent := range route.child("status").list("parents") {
		// An entry can outlive the reference that it was written for.
		if !slices.ContainsFunc(route.child("spec").list("parentRefs"), func(ref node) bool {
			return parentOf(ref, metadata) == parentOf(parent.child("parentRef"), metadata)
		}) {
			continue
		}
		reporting = true
		acceptance, refs, partly := conditionOf(parent, "Accepted"), conditionOf(parent, "ResolvedRefs"), conditionOf(parent, "PartiallyInvalid")
		switch seen := acceptance.number("observedGeneration"); {
		case acceptance == nil || seen != 0 && seen < metadata.number("generation"):
			return true, notSeen
		case slices.Contains([]string{"NotAllowedByListeners", "NoMatchingListenerHostname", "NoMatchingParent"}, acceptance.text("reason")):
			detached = describe(acceptance) // that Gateway sends it no requests
		case acceptance.text("status") != "True":
			return true, describe(acceptance)
		case refs.text("status") == "False":
			return true, describe(refs)
		case partly.text("status") == "True":
			return true, describe(partly)
		default:
			accepted = true
		}
	}
	if accepted {
		return true, ""
	}
	return reporting, detached
}

func parentOf(ref, metadata node) string {
	return fmt.Sprint(cmp.Or(ref.text("kind"), "Gateway"), "/", cmp.Or(ref.text("namespace"), metadata.text("namespace")), "/", ref.text("name"), "/", ref.text("sectionName"))
}

// istioAcceptance goes by the condition Reconciled. Istio's other status is not renewed with each change.
func istioAcceptance(obj node) (reporting bool, refusal string) {
	status := obj.child("status")
	reconciled := conditionOf(status, "Reconciled")
	// Istio writes the number as text.
	switch seen := status["observedGeneration"]; {
	case reconciled == nil:
		return false, ""
	case seen != nil && fmt.Sprint(seen) != fmt.Sprint(obj.child("metadata")["generation"]):
		return true, notSeen
	case reconciled.text("status") != "True":
		return true, describe(reconciled)
	}
	return true, ""
}

func conditionOf(status node, kind string) node {
	for _, condition := range status.list("conditions") {
		if condition.text("type") == kind {
			return condition
		}
	}
	return nil
}

func describe(condition node) string {
	why := cmp.Or(condition.text("message"), condition.text("reason"))
	return strings.TrimSuffix(fmt.Sprintf("%s is %s: %.300s", condition.text("type"), condition.text("status"), why), ": ")
}
