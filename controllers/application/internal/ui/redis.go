package ui

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/pflag"
)

// The names under which Argo CD's server looks, and the version of their format.
const (
	treePrefix      = "app|resources-tree|"
	resourcesPrefix = "app|managed-resources|" // also that of the channel on which it waits for a new tree
	clusterPrefix   = "cluster|info|"
	formatSuffix    = "|1.8.3"
)

const redisTimeout = 3 * time.Second

// Options says where Argo CD's Redis is, and how its server reads it.
type Options struct {
	// Address is empty when nothing is to be published.
	Address, Secret, Compression, Prefix string
}

// AddFlags binds the options to flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Address, "argocd-redis", "", "Argo CD's Redis, as HOST:PORT or a redis:// or rediss:// URL: publish there what its UI shows")
	flags.StringVar(&o.Secret, "argocd-redis-secret", "argocd-redis", "Secret in the control namespace with Redis's password (auth) and user (auth_username), if it exists")
	flags.StringVar(&o.Compression, "argocd-redis-compression", "gzip", "gzip or none, as argocd-server's --redis-compress")
	flags.StringVar(&o.Prefix, "argocd-redis-prefix", "", "prefix of the keys, as argocd-server's ARGOCD_REDIS_KEY_PREFIX")
}

// Credentials returns the user and password for a new connection.
type Credentials func(context.Context) (user, password string, err error)

// store writes values as Argo CD's server reads them.
type store struct {
	*redis.Client
	prefix string
	gzip   bool
}

func newStore(o Options, credentials Credentials) (*store, error) {
	if o.Compression != "gzip" && o.Compression != "none" {
		return nil, fmt.Errorf("--argocd-redis-compression is %q, and not gzip or none", o.Compression)
	}
	if !strings.Contains(o.Address, "://") {
		o.Address = "redis://" + o.Address
	}
	options, err := redis.ParseURL(o.Address)
	if err != nil { // The parser's error may quote a password.
		return nil, errors.New("--argocd-redis is not HOST:PORT, or a redis:// or rediss:// URL")
	}
	if options.Password != "" {
		return nil, errors.New("--argocd-redis must not hold a password: see --argocd-redis-secret")
	}
	options.CredentialsProviderContext = credentials
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = redisTimeout, redisTimeout, redisTimeout
	options.ContextTimeoutEnabled, options.MaxRetries, options.DialerRetries = true, 1, 1
	options.Protocol, options.DisableIdentity = 2, true
	return &store{Client: redis.NewClient(options), prefix: o.Prefix, gzip: o.Compression == "gzip"}, nil
}

func (s *store) put(ctx context.Context, name string, value []byte, life time.Duration) error {
	key := s.prefix + name + formatSuffix
	if s.gzip {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
		_, _ = w.Write(value)                                // to memory
		_ = w.Close()
		key, value = key+".gz", packed.Bytes()
	}
	return s.Set(ctx, key, value, life).Err()
}

// viewed returns the instance names of the Applications whose tree someone has open.
func (s *store) viewed(ctx context.Context) (map[string]bool, error) {
	channels, err := s.PubSubChannels(ctx, resourcesPrefix+"*"+formatSuffix).Result()
	names := map[string]bool{}
	for _, channel := range channels {
		names[strings.TrimSuffix(strings.TrimPrefix(channel, resourcesPrefix), formatSuffix)] = true
	}
	return names, err
}
