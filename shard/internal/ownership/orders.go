package ownership

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// AllControllers stands for every controller in Orders.Frozen.
const AllControllers = "*"

// Orders is what operators have asked of a fleet. It outlasts restarts.
type Orders struct {
	// Frozen names the controllers that must not work.
	Frozen []string `json:"frozen,omitempty"`
	// Drained names the members that get no slots while another can take them.
	Drained []string `json:"drained,omitempty"`
}

// Freezes reports whether a controller must not work.
func (o Orders) Freezes(controller string) bool {
	return Covers(o.Frozen, controller)
}

// Covers reports whether one of the names stands for a controller: "a" does for "a" and for its part "a-b".
func Covers(names []string, controller string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name == AllControllers || name == controller || strings.HasPrefix(controller, name+"-")
	})
}

// EncodeOrders returns the stored form.
func EncodeOrders(orders Orders) string { return string(encode(orders)) }

// DecodeOrders reads the stored form. Orders that cannot be read freeze
// everything, since a brake must not come off by accident.
func DecodeOrders(stored string) (orders Orders, _ error) {
	if stored == "" {
		return orders, nil
	}
	if err := json.Unmarshal([]byte(stored), &orders); err != nil {
		return Orders{Frozen: []string{AllControllers}}, fmt.Errorf("the orders are damaged, which freezes the fleet: %w", err)
	}
	return orders, nil
}
