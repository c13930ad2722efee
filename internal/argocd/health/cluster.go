package health

import (
	"encoding/json"
	"strings"
)

func service(o fields) verdict {
	if o.text("spec.type") == "LoadBalancer" {
		return loadBalancer(o)
	}
	return healthy
}

func loadBalancer(o fields) verdict {
	if len(o.list("status.loadBalancer.ingress")) == 0 {
		return Progressing.because("Waiting for a load balancer address")
	}
	return healthy
}

func volumeClaim(o fields) verdict {
	switch o.text("status.phase") {
	case "Bound":
		return healthy
	case "Pending":
		return Progressing.because("Waiting for a volume")
	case "Lost":
		return Degraded.because("The volume is lost")
	}
	return verdict{Status: Unknown}
}

func autoscaler(o fields) verdict {
	// autoscaling/v1 has no conditions, and keeps them in an annotation.
	annotations, _ := o.get("metadata.annotations").(map[string]any)
	if text, ok := annotations["autoscaling.alpha.kubernetes.io/conditions"].(string); ok {
		var conditions []any
		if err := json.Unmarshal([]byte(text), &conditions); err != nil {
			return Unknown.because("The conditions annotation is malformed: %v", err)
		}
		o = fields{"status": map[string]any{"conditions": conditions}}
	}
	// The first telling condition decides, so an autoscaler that can scale but has no metrics yet holds up no wave.
	for _, condition := range o.list("status.conditions") {
		switch name, reason := condition.text("type"), condition.text("reason"); {
		case strings.HasPrefix(reason, "Failed"), reason == "InvalidSelector":
			return condition.as(Degraded)
		case (name == "AbleToScale" || name == "ScalingLimited") && condition.is("True"):
			return condition.as(Healthy)
		}
	}
	return Progressing.because("Waiting for the autoscaler")
}

// disruptionBudget counts a budget that merely allows no disruption as working.
func disruptionBudget(o fields) verdict {
	switch allowed := o.condition("DisruptionAllowed"); {
	case allowed == nil:
		return unobserved
	case allowed.is("False") && allowed.text("reason") != "InsufficientPods":
		return allowed.as(Degraded)
	}
	return healthy
}

func apiService(o fields) verdict {
	available := o.condition("Available")
	if available.is("True") {
		return healthy
	}
	return available.as(Progressing)
}

func definition(o fields) verdict {
	names, schema, established := o.condition("NamesAccepted"), o.condition("NonStructuralSchema"), o.condition("Established")
	switch {
	case o.condition("Terminating").is("True"):
		return o.condition("Terminating").as(Progressing)
	case names.is("False"):
		return names.as(Degraded)
	case schema.is("True"):
		return schema.as(Degraded)
	case established.is("True"):
		return healthy
	case len(o.list("status.conditions")) == 0 || established.text("reason") == "Installing":
		return Progressing.because("Waiting for the API server to serve the kind")
	}
	return Degraded.because("The API server does not serve the kind")
}
