package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/class"
	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/server"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// drainTimeout is how long a stopping server lets calls finish.
const drainTimeout = 5 * time.Second

type sharedOptions struct {
	fleetOptions
	policy                 hall.Policy
	addr, certificate, key string
	urls, proxies, lessons []string
	seatsPerClient         int
	newLink                bool
}

func sharedCommand() *cobra.Command {
	var o sharedOptions
	cmd := &cobra.Command{
		Use: "serve", Args: cobra.NoArgs, Short: "Serve a class or a public demo, with a locked sandbox for each person",
		Example: `  playground serve --mode class --addr 0.0.0.0:7480 --url http://192.168.1.20:7480
  playground serve --mode demo --url https://demo.example.org --trusted-proxy 127.0.0.1/32`,
	}
	flags := cmd.Flags()
	o.register(flags)
	flags.StringVar(&o.addr, "addr", "127.0.0.1:7480", "where to listen, as HOST:PORT")
	flags.StringSliceVar(&o.urls, "url", nil, "an address at which browsers reach the server; links use the first, and other hosts are refused")
	flags.StringVar(&o.certificate, "tls-cert", "", "serve HTTPS with this PEM certificate chain")
	flags.StringVar(&o.key, "tls-key", "", "the PEM key of --tls-cert")
	flags.StringSliceVar(&o.proxies, "trusted-proxy", nil, "a network, such as 127.0.0.1/32, whose X-Forwarded-For is believed")
	flags.StringArrayVar(&o.lessons, "lessons", nil, "a folder of your own labs; may be repeated")
	flags.IntVar(&o.policy.Capacity, "seats", 0, `how many sandboxes may be awake (default: what "playground doctor" finds)`)
	flags.IntVar(&o.policy.Spares, "spares", 2, "how many sandboxes are kept ready for newcomers")
	flags.DurationVar(&o.policy.Idle, "idle", 20*time.Minute, "how long a sandbox stays awake after its learner's last action")
	flags.DurationVar(&o.policy.Limit, "limit", 30*time.Minute, "how long a demo seat lasts")
	flags.IntVar(&o.seatsPerClient, "seats-per-client", 3, "how many demo seats one client address may hold")
	flags.BoolVar(&o.newLink, "new-link", false, "replace the instructor's link, and sign every desk out")
	cmd.RunE = withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
		return o.serve(cmd.Context(), dir, cmd.OutOrStdout(), slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)))
	})
	return cmd
}

// front returns the listener, and the parts of the configuration that say who may reach it.
func (o *sharedOptions) front() (_ net.Listener, config server.SharedConfig, err error) {
	for _, address := range o.urls {
		origin, err := server.ParseOrigin(address)
		if err != nil {
			return nil, config, fmt.Errorf("--url: %w", err)
		}
		config.Origins = append(config.Origins, origin)
	}
	for _, network := range o.proxies {
		prefix, err := netip.ParsePrefix(network)
		if err != nil {
			return nil, config, fmt.Errorf("--trusted-proxy %s is not a network such as 127.0.0.1/32", network)
		}
		config.Proxies = append(config.Proxies, prefix)
	}
	var secure *tls.Config
	if o.certificate != "" || o.key != "" {
		pair, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return nil, config, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	listener, host, err := listen(o.addr)
	if err != nil {
		return nil, config, err
	}
	scheme, port := "http", listener.Addr().(*net.TCPAddr).Port
	if secure != nil {
		scheme, listener = "https", tls.NewListener(listener, secure)
	}
	config.Origins = slices.Concat(config.Origins, server.LocalOrigins(scheme, host, port))
	return listener, config, nil
}

func (o *sharedOptions) check() error {
	if o.policy.Capacity < 0 || o.policy.Spares < 0 || o.policy.Idle <= 0 || o.policy.Limit <= 0 || o.seatsPerClient < 1 {
		return errors.New("--idle, --limit and --seats-per-client must be above zero, and --seats and --spares cannot be below it")
	}
	if o.mode == string(wire.ModeClass) {
		o.policy.Limit = 0
	}
	return o.fleetOptions.check()
}

func (o *sharedOptions) serve(ctx context.Context, dir datadir.Dir, stdout io.Writer, log *slog.Logger) error {
	// The launchers log there.
	slog.SetDefault(log)
	shelves, err := loadShelves(o.lessons)
	if err = errors.Join(err, o.check()); err != nil {
		return err
	}
	listener, config, err := o.front()
	if err != nil {
		return err
	}
	defer listener.Close()
	claim, err := dir.Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	// Each mode has its own, since the demo deletes what a class keeps.
	records, err := store.Open(ctx, dir.SharedDatabase(o.mode))
	if err != nil {
		return err
	}
	defer records.Close()
	instance, err := dir.Instance()
	if err != nil {
		return err
	}
	fleet, machine, err := o.fleet(ctx, dir, o.mode+"-"+instance)
	if err != nil {
		return fmt.Errorf("%w. A shared server never runs a shell on its own machine, so it does not start", err)
	}
	if o.policy.Starts = max(2, machine.cpus, machine.assumed/3, runtime.GOMAXPROCS(0)); o.policy.Capacity == 0 {
		o.policy.Capacity = machine.seats()
	}

	config.Mode, config.SeatsPerClient = wire.Mode(o.mode), o.seatsPerClient
	config.Hall = hall.New(hall.Config{Fleet: fleet, Store: records, Shelves: shelves, Log: log, Policy: o.policy})
	var failed [3]error
	config.School, failed[0] = class.New(config.Hall, config.URL())
	config.Instructor, failed[1] = records.Secret("instructor", o.newLink)
	config.Operator, failed[2] = records.Secret("operator", false)
	if err := errors.Join(append(failed[:], dir.Announce(datadir.Server{URL: config.URL(), Token: config.Operator}))...); err != nil {
		return err
	}
	// The sandboxes outlast the last call.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer config.Hall.Wait()
	defer end()
	if err := config.Hall.Open(life); err != nil {
		return err
	}
	go shelves.Watch(life, func(problem string) { log.Warn("A lab is faulty", "problem", problem) })

	handler := server.NewShared(config)
	if config.Mode == wire.ModeDemo {
		var showing sync.WaitGroup
		defer showing.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		showing.Go(func() { handler.Show(ctx, dir.Showing(wire.RecordingFormat)) })
	}
	front := &http.Server{
		Handler: handler, ReadHeaderTimeout: 20 * time.Second, MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelInfo),
		// It bounds a body that trickles in, and ends with the body: no answer or socket is cut by it.
		ReadTimeout: 2 * time.Minute,
		// Longer than a proxy's, which would otherwise send a request into a closing connection.
		IdleTimeout: 11 * time.Minute,
	}
	defer front.Close()
	served := make(chan error, 1)
	go func() { served <- front.Serve(listener) }()
	log.Info("The server is ready", "mode", o.mode, "url", config.URL(), "listens", listener.Addr().String(), "seats", o.policy.Capacity)
	if config.Mode == wire.ModeClass {
		fmt.Fprintf(stdout, "Ready: %s/desk?token=%s\n", config.URL(), config.Instructor)
	} else {
		fmt.Fprintln(stdout, "Ready:", config.URL())
	}
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	log.Info("The server stops, and its sandboxes go to sleep")
	draining, cancel := context.WithTimeout(life, drainTimeout)
	defer cancel()
	_ = front.Shutdown(draining)
	return nil
}
