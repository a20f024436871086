package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tablebroker/tablebroker/internal/port"
)

func newPortCommand() *cobra.Command {
	var job port.Job
	var check bool
	cmd := &cobra.Command{
		Use:   "port {FILE | DIR}",
		Short: "Translate native Service Broker scripts",
		Long: `Translate the Service Broker statements of a script, and copy the rest as it is.
Findings go to standard error. The exit status is 3 if anything was left untranslated.`,
		Example: "  activator port orders.sql > orders.ported.sql\n  activator port native --out ported\n  activator port native --check",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Source, job.Report = args[0], cmd.ErrOrStderr()
			if job.OutputDirectory == "" && !check {
				job.Output = cmd.OutOrStdout()
			}
			err := job.Run()
			if errors.Is(err, port.ErrBlocked) {
				return exitError{exitFinding, err}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&job.OutputDirectory, "out", "", "`directory` for the translated files")
	cmd.Flags().BoolVar(&check, "check", false, "only report, and write nothing")
	cmd.MarkFlagsMutuallyExclusive("out", "check")
	return cmd
}
