// Package monitoring generates Flotilla's Grafana dashboards, its Prometheus alerts and the reference's tables of
// metrics from the definitions in package metrics.
//
// Queries expect the labels job, namespace and pod on each replica's series, as the
// chart's ServiceMonitor gives them.
package monitoring
