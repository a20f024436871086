package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tablebroker/tablebroker/internal/host"
	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/trial"
)

const sandboxPasswordVariable = "BROKER_SANDBOX_PASSWORD"

func newSandboxCommand(a *app) *cobra.Command {
	var config sandbox.Config
	var options host.Options
	var web httpFlags
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run a local T-SQL server with the broker installed, for trials and tests",
		Long: `Run a local T-SQL server with the broker installed, and an activator for it.
The database is "` + trial.Database + `" and the login is ` + sandbox.Login + `. The password is ` + sandboxPasswordVariable + `, or else is generated and printed.`,
		Example: `  activator sandbox
  activator sandbox --listen 127.0.0.1:1433 --data ./sandbox-data`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if a.dsnOnCommandLine() {
				return usageError(errors.New("the sandbox is a server of its own, and takes no connection string: use --listen"))
			}
			config.Password = os.Getenv(sandboxPasswordVariable)
			server, err := trial.Start(cmd.Context(), config)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, server.Close()) }()
			if options.Listener, err = web.listen(); err != nil {
				return err
			}
			printHowToConnect(cmd.OutOrStdout(), server, config, options.Listener)
			options.Logger = a.log
			return host.Run(cmd.Context(), a.abort, []string{server.DSN(trial.Database)}, options)
		},
	}
	cmd.Flags().StringVar(&config.Listen, "listen", "127.0.0.1:14333", "`host:port` to listen on; port 0 picks a free one")
	cmd.Flags().StringVar(&config.DataDir, "data", "", "`directory` that keeps committed data (default: memory only)")
	cmd.Flags().BoolVar(&options.NoActivator, "no-activator", false, "leave messages waiting, for an activator of your own")
	addDestinations(cmd, &options)
	web.addFlags(cmd, "127.0.0.1:8080")
	return cmd
}

// printHowToConnect shows the password only if it was generated.
func printHowToConnect(out io.Writer, server *sandbox.Server, config sandbox.Config, web *host.Listener) {
	password, dsn := server.Password(), server.DSN(trial.Database)
	if config.Password != "" {
		password, dsn = `"$`+sandboxPasswordVariable+`"`, server.DSNWithPassword(trial.Database, "PASSWORD")
	}
	data := "in memory, until the sandbox stops"
	if config.DataDir != "" {
		data = "in " + config.DataDir
	}
	dashboard := ""
	if web != nil {
		dashboard = "The dashboard is at " + web.URL() + "\n"
	}
	fmt.Fprintf(out, `The sandbox is listening on %s. Its data is kept %s.

  sqlcmd -S %s,%d -U %s -P %s -d %s
  export BROKER_DSN='%s'

%sPress Ctrl+C to stop.
`, server.Bound(), data, server.Addr().IP, server.Addr().Port, sandbox.Login, password, trial.Database, dsn, dashboard)
}
