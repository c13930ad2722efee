package monitoring

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/flotilla-dev/flotilla/metrics"
)

// Dashboards returns each dashboard's JSON, by a name such as "fleet".
func Dashboards() (map[string][]byte, error) {
	all := map[string][]byte{}
	for _, b := range []board{fleetBoard(), shardBoard(), deliveryBoard()} {
		data, err := b.json()
		if err != nil {
			return nil, fmt.Errorf("dashboard %s: %w", b.name, err)
		}
		all[b.name] = data
	}
	return all, nil
}

type board struct {
	name, title string
	// labels each get a variable, whose choices are narrowed by the ones before.
	// In a query, "$scope" stands for the matchers of them all.
	labels []variable
	rows   []row
}

type variable struct{ name, label string }

func fleetVariables() []variable { return []variable{{"namespace", "namespace"}, {"job", "job"}} }

// A row's panels share its width, up to three graphs or six figures to a line.
type row struct {
	title  string
	panels []panel
}

type panel struct {
	title, help, unit string
	// second is optional.
	query, second query
	// figure shows the current value instead of a graph. With alarm, it is red from 1 up.
	figure, alarm bool
	stacked       bool
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

func (b board) json() ([]byte, error) {
	d := dashboard.NewDashboardBuilder("Flotilla / " + b.title) //nolint:staticcheck // Older Grafanas read only this format.
	d.Uid("flotilla-"+b.name).Tags([]string{"flotilla"}).Time("now-1h", "now").Refresh("30s")
	d.Tooltip(dashboard.DashboardCursorSyncCrosshair)
	d.Link(dashboard.NewDashboardLinkBuilder("Flotilla").Type(dashboard.DashboardLinkTypeDashboards).
		Tags([]string{"flotilla"}).IncludeVars(true).KeepTime(true))
	d.WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Type("prometheus"))
	var scope []string
	for _, v := range b.labels {
		choices := fmt.Sprintf("label_values(%s{%s}, %s)", metrics.SlotsHeld, strings.Join(scope, ","), v.label)
		d.WithVariable(dashboard.NewQueryVariableBuilder(v.name).Datasource(datasource()).
			Query(dashboard.StringOrMap{String: &choices}).
			Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortNumericalAsc))
		scope = append(scope, fmt.Sprintf(`%s="$%s"`, v.label, v.name))
	}
	var id uint32
	for _, r := range b.rows {
		id++
		d.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			d.WithPanel(p.build(id, r.span(p), strings.Join(scope, ",")))
		}
	}
	built, err := d.Build()
	if err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(built, "", "  ")
	return append(data, '\n'), err
}

// span is a panel's share of Grafana's 24 columns.
func (r row) span(p panel) uint32 {
	switch n := uint32(len(r.panels)); {
	case p.figure || n <= 3:
		return 24 / n
	case n%3 != 0 && n%2 == 0:
		return 12
	default:
		return 8
	}
}

func (p panel) build(id, span uint32, scope string) cog.Builder[dashboard.Panel] {
	var targets []cog.Builder[variants.Dataquery]
	for i, q := range []query{p.query, p.second} {
		if q.text == "" {
			continue
		}
		target := prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).
			Expr(strings.ReplaceAll(q.text, "$scope", scope)).LegendFormat(q.legend).Range()
		if p.figure {
			target.Instant()
		}
		targets = append(targets, target)
	}
	if p.figure {
		steps := []dashboard.Threshold{{Color: "green"}}
		if p.alarm {
			steps = append(steps, dashboard.Threshold{Color: "red", Value: new(1.0)})
		}
		return stat.NewPanelBuilder().Id(id).Title(p.title).Description(p.help).Unit(p.unit).Span(span).Height(4).
			Datasource(datasource()).Targets(targets).
			ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
			Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps))
	}
	graph := timeseries.NewPanelBuilder().Id(id).Title(p.title).Description(p.help).Unit(p.unit).Span(span).Height(8).
		Datasource(datasource()).Targets(targets).Min(0).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
	if p.stacked {
		graph.FillOpacity(40).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	}
	return graph
}
