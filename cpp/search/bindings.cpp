// The extension nasnoise_bench._search. Its stub describes it.
#include "bindings.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "local_search.hpp"
#include "sagomea.hpp"
#include "searchers.hpp"
#include "table.hpp"
#include "tpe.hpp"

namespace py = pybind11;
using namespace nasnoise::search;

namespace {

class PythonOracle : public Oracle {
 public:
  explicit PythonOracle(py::function function) : function_(std::move(function)) {}

  void answer(const std::string& name, std::span<Training> trainings) const override {
    const py::gil_scoped_acquire gil;
    std::vector<std::size_t> missing;
    for (std::size_t i = 0; i < trainings.size(); ++i) {
      if (trainings[i].source == Source::kMissing) missing.push_back(i);
    }
    const auto answers =
        function_(name, missing).cast<std::vector<std::tuple<double, double, int>>>();
    for (std::size_t i = 0; i < missing.size(); ++i) {
      const auto [value, seconds, source] = answers.at(i);
      trainings[missing[i]] = {value, seconds, static_cast<Source>(source)};
    }
  }

 private:
  py::function function_;
};

void put_all(Table& table, const py::list& names, const Array<std::size_t>& rows,
             const Array<std::size_t>& columns, const Array<double>& values,
             const Array<double>& seconds) {
  table.reserve(names.size(), rows.size());
  std::string name;
  for (py::ssize_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || rows.at(i) != rows.at(i - 1)) name = names[rows.at(i)].cast<std::string>();
    table.put(name, columns.at(i), values.at(i), seconds.at(i));
  }
}

// NaN where a training is missing.
double look_up(const Oracle& oracle, const std::string& name, std::span<Training> trainings) {
  std::ranges::fill(trainings, Training());
  oracle.answer(name, trainings);
  return is_complete(trainings) ? mean_value(trainings) : NAN;
}

py::tuple query(const TableOracle& oracle, const std::string& name) {
  std::vector<Training> trainings(oracle.replicates());
  const double score = look_up(oracle, name, trainings);
  py::tuple values(trainings.size());
  for (std::size_t i = 0; i < trainings.size(); ++i) {
    values[i] = trainings[i].source == Source::kMissing ? NAN : trainings[i].value;
  }
  return py::make_tuple(score, values);
}

template <typename Namer>
Array<double> look_up_all(const TableOracle& oracle, py::ssize_t count, Namer write_name) {
  Array<double> scores(count);
  double* const out = scores.mutable_data();
  std::vector<Training> trainings(oracle.replicates());
  std::string name;
  for (py::ssize_t i = 0; i < count; ++i) {
    write_name(i, name);
    out[i] = look_up(oracle, name, trainings);
  }
  return scores;
}

Array<double> scores_of_names(const TableOracle& oracle, const py::list& names) {
  return look_up_all(oracle, names.size(), [&](py::ssize_t i, std::string& name) {
    // Anything but plain text is a miss, which the caller then looks into.
    PyObject* const item = PyList_GET_ITEM(names.ptr(), i);
    name.clear();
    if (PyUnicode_Check(item) && PyUnicode_IS_ASCII(item)) {
      name.append(static_cast<const char*>(PyUnicode_DATA(item)), PyUnicode_GET_LENGTH(item));
    }
  });
}

Array<double> scores_of_genotypes(const TableOracle& oracle, const Array<std::int64_t>& genotypes) {
  constexpr std::size_t kWidth = 2 * kCells;
  const std::int64_t* const values = genotypes.data();
  return look_up_all(oracle, genotypes.size() / kWidth, [&](py::ssize_t i, std::string& name) {
    name_network(std::span<const std::int64_t, kWidth>(values + i * kWidth, kWidth), name);
  });
}

py::dict trajectory(const Evaluator& evaluator) {
  const Log& log = evaluator.log();
  const std::vector<double> means = running_means(log);
  const auto answers = incumbents(log, means, evaluator.width(), evaluator.sign());
  const auto column = [](const auto& items, auto part) {
    using Value = std::decay_t<std::invoke_result_t<decltype(part), decltype(items[0])>>;
    Array<std::conditional_t<std::is_floating_point_v<Value>, double, std::int64_t>> array(
        items.size());
    std::ranges::transform(items, array.mutable_data(), std::identity(), part);
    return array;
  };
  const auto& stretches = log.stretches;
  using namespace py::literals;
  return py::dict(
      "names"_a = log.names, "configurations"_a = column(stretches, &Stretch::configuration),
      "replicates"_a = column(stretches, &Stretch::replicate),
      "earlier_epochs"_a = column(stretches, &Stretch::from),
      "epochs"_a = column(stretches, &Stretch::to),
      "values"_a = column(stretches, [](const Stretch& s) { return s.training.value; }),
      "seconds"_a = column(stretches, [](const Stretch& s) { return s.training.seconds; }),
      "sources"_a = column(stretches, [](const Stretch& s) { return int(s.training.source); }),
      "means"_a = column(means, std::identity()),
      "recommended_after"_a = column(log.recommendations, &Recommendation::stretches),
      "recommended"_a = column(log.recommendations, &Recommendation::configuration),
      "answers"_a = column(answers, &Incumbent::configuration),
      "answer_entries"_a = column(answers, &Incumbent::entry));
}

// The mean, and each training's value and source, by the first oracle of the chain that has it.
py::tuple ask(const std::vector<std::shared_ptr<const Oracle>>& chain, const std::string& name,
              std::size_t replicates) {
  std::vector<Training> trainings(replicates);
  for (const auto& oracle : chain) {
    if (!is_complete(trainings)) oracle->answer(name, trainings);
  }
  if (!is_complete(trainings)) throw std::invalid_argument("there is no answer for " + name);
  py::tuple values(replicates), sources(replicates);
  for (std::size_t i = 0; i < replicates; ++i) {
    values[i] = trainings[i].value;
    sources[i] = static_cast<int>(trainings[i].source);
  }
  return py::make_tuple(mean_value(trainings), values, sources);
}

std::unique_ptr<Evaluator> make_evaluator(std::shared_ptr<const Space> space,
                                          std::vector<std::shared_ptr<const Oracle>> chain,
                                          std::size_t replicates, std::size_t budget, bool minimize,
                                          Pricing pricing, py::object early_score) {
  EarlyScore early = [early_score](const std::string& name, std::size_t epochs,
                                   std::size_t replicate, const Training& whole) {
    const py::gil_scoped_acquire gil;
    return early_score(name, epochs, replicate, whole.value, static_cast<int>(whole.source))
        .cast<double>();
  };
  return std::make_unique<Evaluator>(std::move(space), std::move(chain), replicates, budget,
                                     minimize, std::move(pricing), std::move(early));
}

py::object train(Evaluator& evaluator, const std::string& name, std::optional<std::size_t> chosen,
                 std::size_t epochs) {
  if (!evaluator.space().contains(name)) {
    evaluator.skip();
    return py::none();
  }
  const auto [replicate, training, paid] = evaluator.train(name, chosen, epochs);
  const auto seconds =
      std::isnan(training.seconds) ? std::nullopt : std::optional(training.seconds);
  return py::make_tuple(replicate, training.value, seconds, static_cast<int>(training.source),
                        paid);
}

// None for anything but a list or tuple of a whole number in range for each variable.
std::optional<std::string> name_of(const Space& space, py::handle point) {
  if (!PyList_Check(point.ptr()) && !PyTuple_Check(point.ptr())) return std::nullopt;
  const py::tuple items(py::reinterpret_borrow<py::object>(point));
  Genotype genotype(items.size());
  for (std::size_t i = 0; i < genotype.size(); ++i) {
    PyObject* const item = PyTuple_GET_ITEM(items.ptr(), static_cast<py::ssize_t>(i));
    // What is no integer becomes -1, and what is too large stays too large.
    const py::ssize_t index = PyNumber_AsSsize_t(item, nullptr);
    if (index == -1) PyErr_Clear();
    genotype[i] = static_cast<int>(std::clamp<py::ssize_t>(index, -1, INT_MAX));
  }
  try {
    std::string name;
    space.name(genotype, name);
    return name;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

void search_without_gil(const std::string& algorithm, Evaluator& evaluator, Generator generator,
                        const py::function& poll, const py::kwargs& given) {
  const Options options{given.cast<std::map<std::string, double>>()};
  struct PollGuard {
    Evaluator& evaluator;
    ~PollGuard() { evaluator.set_poll({}); }
  } guard{evaluator};
  evaluator.set_poll([&poll] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    poll();
  });
  const py::gil_scoped_release release;
  search(algorithm, evaluator, generator, options);
}

py::tuple sagomea_refits(Evaluator& evaluator, Generator generator) {
  Refits refits;
  try {
    sagomea_with_log(evaluator, generator, refits);
  } catch (const Finished&) {
  }
  return py::make_tuple(refits.kernel == Kernel::kRbf ? "rbf" : "sigmoid", refits.sizes);
}

}  // namespace

PYBIND11_MODULE(_search, module) {
  py::register_exception<Finished>(module, "BudgetSpent");
  py::register_local_exception<std::length_error>(module, "SpaceTooLarge");
  py::register_local_exception<TooNarrow>(
      module, "TooNarrow", py::module_::import("nasnoise_bench.errors").attr("InputError"));

  py::class_<Generator>(module, "Generator")
      .def(py::init<std::uint64_t, std::uint64_t>())
      .def("next", &Generator::next);
  py::class_<Space, std::shared_ptr<Space>>(module, "Space")
      .def_static("product", &Space::product)
      .def_static("listed", &Space::listed)
      .def_static("configurations", &Space::configurations)
      .def("within", &Space::within)
      .def("set_ordered", &Space::set_ordered)
      .def("contains", &Space::contains)
      .def_property_readonly("cardinalities", &Space::cardinalities)
      .def("name", &name_of)
      .def("sample", &Space::sample);
  py::class_<Table, std::shared_ptr<Table>>(module, "Table")
      .def(py::init<std::size_t>())
      .def("put", &Table::put)
      .def("put_all", &put_all)
      .def("number", &Table::number);

  py::class_<Oracle, std::shared_ptr<Oracle>>(module, "Oracle");
  py::class_<PythonOracle, Oracle, std::shared_ptr<PythonOracle>>(module, "PythonOracle")
      .def(py::init<py::function>());
  py::class_<TableOracle, Oracle, std::shared_ptr<TableOracle>>(module, "TableOracle")
      .def(py::init<std::shared_ptr<const Table>, std::vector<std::size_t>>())
      .def("query", &query)
      .def("scores_of_names", &scores_of_names)
      .def("scores_of_genotypes", &scores_of_genotypes);

  bind_surrogate(module);

  py::class_<Pricing>(module, "Pricing").def(py::init<std::vector<std::size_t>, bool>());
  py::class_<Evaluator>(module, "Evaluator")
      .def(py::init(&make_evaluator), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg("pricing") = Pricing(), py::arg("early_score") = py::none())
      .def("score", &Evaluator::score)
      .def("fitness", &Evaluator::fitness)
      .def("begin_round",
           [](Evaluator& self, Generator& generator) { return self.begin_round(generator); })
      .def("allow_single_trainings", &Evaluator::allow_single_trainings)
      .def("train", &train)
      .def("recommend", py::overload_cast<const std::string&>(&Evaluator::recommend))
      .def("skip", &Evaluator::skip)
      .def("check_exhausted", &Evaluator::check_exhausted)
      .def("trajectory", &trajectory)
      .def_property_readonly("has_answer",
                             [](const Evaluator& self) { return !self.log().names.empty(); })
      .def_property_readonly("single_trainings", &Evaluator::single_trainings)
      .def_property_readonly("width", &Evaluator::width)
      .def_property_readonly("spent_epochs", &Evaluator::spent_epochs)
      .def_property_readonly("can_pay", &Evaluator::can_pay)
      .def_property_readonly("exhausted", &Evaluator::exhausted)
      .def_property_readonly("outside", &Evaluator::outside);
  module.def("ask", &ask);
  module.def("search", &search_without_gil);

  module.def("climb", &climb);
  module.def("sagomea_refits", &sagomea_refits);
  module.def("chooses_rbf",
             [](const std::vector<int>& cardinalities, const std::vector<Genotype>& points,
                const std::vector<double>& targets) {
               return choose_kernel(cardinalities, points, targets) == Kernel::kRbf;
             });
  py::class_<Svr>(module, "Svr")
      .def(py::init([](const std::vector<int>& cardinalities, const std::string& kernel) {
        return Svr(cardinalities, kernel == "rbf" ? Kernel::kRbf : Kernel::kSigmoid);
      }))
      .def("add", &Svr::add)
      .def("fit", [](Svr& self, const std::vector<double>& targets) { self.fit(targets); })
      .def("predict", &Svr::predict);
  py::class_<ParzenModel>(module, "ParzenModel")
      .def(py::init<std::vector<int>>())
      .def("add", &ParzenModel::add)
      .def("good_weights", &ParzenModel::good_weights)
      .def("bad_weights", &ParzenModel::bad_weights);
}
