package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// nrqlTimeout is the default, in seconds, of the time that New Relic gives a query. The request may take the slack on top.
	nrqlTimeout    = 5
	nerdGraphSlack = 5 * time.Second

	nrqlQuery = `query($account: Int!, $nrql: Nrql!, $timeout: Seconds!) { actor { account(id: $account) { nrql(query: $nrql, timeout: $timeout) { results } } } }`
)

func (m *Measurer) newRelicAccount(ctx context.Context, c client.Reader, profile string) (Account, error) {
	name := cmp.Or(profile, "newrelic")
	data, err := readSecret(ctx, c, m.config.Namespace, name)
	if err != nil {
		return Account{}, err
	}
	regions := map[string]string{"us": "https://api.newrelic.com/graphql", "eu": "https://api.eu.newrelic.com/graphql"}
	account := Account{
		APIKey:  data.text("personal-api-key"),
		Address: cmp.Or(data.text("base-url-nerdgraph"), regions[strings.ToLower(cmp.Or(data.text("region"), "us"))]),
	}
	if account.ID, err = strconv.ParseInt(data.text("account-id"), 10, 64); err != nil || account.APIKey == "" || account.Address == "" {
		return Account{}, fmt.Errorf("the Secret %s/%s needs personal-api-key, a numeric account-id, and the region us or eu or else base-url-nerdgraph",
			m.config.Namespace, name)
	}
	return account, nil
}

// newRelic gives a query's one row, or the list of its rows.
func (m *Measurer) newRelic(ctx context.Context, req *Request) (reading, error) {
	spec := req.Metric.Provider.NewRelic
	s, err := m.site(req, req.account.Address, false)
	if err != nil {
		return reading{}, err
	}
	s.header.Set("API-Key", req.account.APIKey)
	var answer struct {
		Errors []struct{ Message string }
		Data   struct {
			Actor struct {
				Account struct {
					NRQL struct{ Results []map[string]any }
				}
			}
		}
	}
	variables := map[string]any{"account": req.account.ID, "nrql": spec.Query, "timeout": seconds(spec.Timeout, nrqlTimeout).Seconds()}
	if err := s.call(ctx, s.url, map[string]any{"query": nrqlQuery, "variables": variables}, &answer); err != nil {
		return reading{}, err
	}
	switch rows := answer.Data.Actor.Account.NRQL.Results; {
	case len(answer.Errors) > 0:
		return reading{}, fmt.Errorf("the query failed: %s", answer.Errors[0].Message)
	case len(rows) > 1:
		return inJSON(rows), nil
	case len(rows) == 1 && len(rows[0]) > 0:
		return inJSON(rows[0]), nil
	}
	return reading{}, errors.New("no results returned from NRQL query")
}
