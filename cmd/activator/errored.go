package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tablebroker/tablebroker/internal/console"
	"github.com/tablebroker/tablebroker/internal/inspect"
)

// erroredCommands is what the subcommands of errored share.
type erroredCommands struct {
	*app
	printer
	filter inspect.Filter
}

func newErroredCommand(a *app) *cobra.Command {
	e := &erroredCommands{app: a}
	cmd := &cobra.Command{
		Use:   "errored",
		Short: "List, show, retry or discard errored messages",
		Example: `  activator errored list
  activator errored retry --queue dbo.usp_Ship`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	e.addFlag(cmd)
	cmd.AddCommand(e.list(), e.show(),
		e.resolve(inspect.Retry, "Put errored messages back in their queues"),
		e.resolve(inspect.Discard, "Delete errored messages for good"))
	return cmd
}

func (e *erroredCommands) list() *cobra.Command {
	var search inspect.Search
	var limit int
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List errored messages, highest id first",
		Example: `  activator errored list --queue dbo.usp_Ship --search 'out of stock'`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if limit < 1 {
				return usageError(errors.New("--limit must be at least 1"))
			}
			search.Filter = e.filter
			told := time.Now()
			return e.inspectOne(func(d *inspect.Database) error {
				list, err := console.ListErrored(cmd.Context(), d, search, limit, func(found int, reached int64) {
					if time.Since(told) > time.Second {
						told = time.Now()
						cmd.PrintErrf("Found %d so far, down to id %d.\n", found, reached)
					}
				})
				if err != nil {
					return err
				}
				return e.print(cmd, list)
			})
		},
	}
	e.addFilterFlags(cmd)
	cmd.Flags().StringVar(&search.Text, "search", "", "only messages with this `text` in their error, body or ordering key")
	cmd.Flags().Int64Var(&search.Before, "before", 0, "only messages below this `id`")
	cmd.Flags().IntVar(&limit, "limit", inspect.PageSize, "the most messages to list")
	return cmd
}

func (e *erroredCommands) show() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a message's error, and its whole body or arguments",
		Example: `  activator errored show 42`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ids, err := inspect.ParseIDs(args)
			if err != nil {
				return usageError(err)
			}
			return e.inspectOne(func(d *inspect.Database) error {
				message, err := d.Message(cmd.Context(), ids[0], inspect.WholeBody)
				if err != nil {
					return err
				}
				return e.print(cmd, console.Message{Message: message})
			})
		},
	}
}

func (e *erroredCommands) resolve(action inspect.ErroredAction, short string) *cobra.Command {
	var all, dryRun bool
	name := strings.ToLower(action.Verb)
	cmd := &cobra.Command{
		Use:   name + " [ID...]",
		Short: short,
		Example: fmt.Sprintf(`  activator errored %[1]s 42 43
  activator errored %[1]s --queue dbo.usp_Ship --error-number 50001 --dry-run
  activator errored %[1]s --all`, name),
		RunE: func(cmd *cobra.Command, args []string) error {
			ids, err := inspect.ParseIDs(args)
			if err != nil {
				return usageError(err)
			}
			if byID, byFilter := len(ids) > 0, e.filter != (inspect.Filter{}); (byID && (byFilter || all)) || (!byID && byFilter == all) {
				return usageError(errors.New("choose the messages in one way: by ids, by --queue and --error-number, or with --all"))
			}
			return e.inspectOne(func(d *inspect.Database) error {
				selection, err := d.Select(cmd.Context(), ids, e.filter)
				done := selection.Count
				if err == nil && !dryRun {
					done, err = d.Resolve(cmd.Context(), action, selection, func(done int64) {
						cmd.PrintErrf("%s: %s of %s.\n", action.Doing, humanize.Comma(done), humanize.Comma(selection.Count))
					})
				}
				if err != nil {
					return err
				}
				return e.print(cmd, console.Resolution{ErroredAction: action, Count: done, DryRun: dryRun})
			})
		},
	}
	e.addFilterFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "take every errored message of every queue")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count the messages, and change nothing")
	return cmd
}

// addFilterFlags refuses empty values: from an unset shell variable, one would widen a discard.
func (e *erroredCommands) addFilterFlags(cmd *cobra.Command) {
	cmd.Flags().Func("queue", "only messages of the queue of this `name`", func(name string) error {
		if name == "" || cmp.Or(e.filter.Queue, name) != name {
			return errors.New("give one queue's name")
		}
		e.filter.Queue = name
		return nil
	})
	cmd.Flags().Func("error-number", "only messages that failed with this `number`", func(text string) error {
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil || number == 0 || cmp.Or(e.filter.ErrorNumber, number) != number {
			return errors.New("give one error number")
		}
		e.filter.ErrorNumber = number
		return nil
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("queue", e.completeQueue))
}

func (a *app) completeQueue(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	// Without a database there is nothing to offer.
	_ = a.inspectAll(func(databases []*inspect.Database) error {
		queues, err := databases[0].Queues(cmd.Context())
		for _, queue := range queues {
			names = append(names, queue.QueueName)
		}
		return err
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}
