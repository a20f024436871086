// Package bench measures the broker beside its baselines. Measures take turns
// within each round, so that a noisy machine slows them all alike.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/scratch"
)

// Options chooses the measures and their size.
type Options struct {
	Suites   []string
	Only     []string // If set, it takes the place of Suites.
	Runs     int
	Scale    float64
	Progress io.Writer
	// Extra measures always run. They let a module with other dependencies add a peer.
	Extra []Measure
}

// Measure is one figure.
type Measure struct {
	Name, Title, Unit string
	// Against names the measures that this one is a ratio of.
	Against []string
	// Setup runs once, if set. Run gives one sample; its first is a warm-up and is dropped.
	Setup func(context.Context, *Harness) error
	Run   func(context.Context, *Harness) (float64, error)
	// Once is for a figure that is costly, or steady, enough to be taken one time.
	Once bool
}

func suites() map[string][]Measure {
	return map[string][]Measure{"core": coreMeasures(), "wide": wideMeasures(), "large": largeMeasures()}
}

// Check reports what is wrong with the options.
func (o Options) Check() error {
	_, err := o.measures()
	return err
}

// measures returns those chosen, with the ones that they are compared against.
func (o Options) measures() ([]Measure, error) {
	if o.Runs < 1 || !(o.Scale > 0) {
		return nil, errors.New("the runs and the scale must be above zero")
	}
	known := suites()
	all := slices.Concat(known["core"], known["wide"], known["large"], o.Extra)
	expected := slices.Concat(o.Only, names(o.Extra))
	for _, suite := range o.Suites {
		if known[suite] == nil {
			return nil, fmt.Errorf("there is no suite %q: choose from core, wide and large", suite)
		}
		if len(o.Only) == 0 {
			expected = append(expected, names(known[suite])...)
		}
	}
	for _, name := range slices.Clone(expected) {
		at := slices.Index(names(all), name)
		if at < 0 {
			return nil, fmt.Errorf("there is no measure %q: choose from %s", name, strings.Join(names(all), ", "))
		}
		expected = append(expected, all[at].Against...)
	}
	return slices.DeleteFunc(all, func(m Measure) bool { return !slices.Contains(expected, m.Name) }), nil
}

func names(measures []Measure) []string {
	list := make([]string, len(measures))
	for i, measure := range measures {
		list[i] = measure.Name
	}
	return list
}

// Run takes the measures on the database that dsn names.
func Run(ctx context.Context, dsn string, options Options) (Report, error) {
	measures, err := options.measures()
	if err != nil {
		return Report{}, err
	}
	var report Report
	err = scratch.With(ctx, dsn, "bench", func(space *scratch.Space) error {
		return withHarness(ctx, space, options, func(ctx context.Context, harness *Harness) error {
			samples, err := sample(ctx, harness, measures, options)
			if err == nil {
				report = newReport(space, options.Runs, measures, samples)
			}
			return err
		})
	})
	return report, err
}

func sample(ctx context.Context, harness *Harness, measures []Measure, options Options) (map[string][]float64, error) {
	samples := map[string][]float64{}
	for round := 0; round <= options.Runs; round++ {
		harness.warmingUp = round == 0
		for _, measure := range measures {
			if measure.Once && round != options.Runs {
				continue
			}
			value, err := sampleOne(ctx, harness, measure, measure.Once || round == 0)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", measure.Name, err)
			}
			label := "warm-up"
			if round > 0 {
				label = fmt.Sprintf("run %d/%d", round, options.Runs)
				samples[measure.Name] = append(samples[measure.Name], value)
			}
			fmt.Fprintf(options.Progress, "%-9s %-20s %10s %s\n", label, measure.Name, figure(value), measure.Unit)
		}
	}
	return samples, nil
}

func sampleOne(ctx context.Context, harness *Harness, measure Measure, first bool) (float64, error) {
	if first && measure.Setup != nil {
		if err := measure.Setup(ctx, harness); err != nil {
			return 0, err
		}
	}
	if err := harness.Run(ctx, "TRUNCATE TABLE {s}.Sink;"); err != nil {
		return 0, err
	}
	return measure.Run(ctx, harness)
}
