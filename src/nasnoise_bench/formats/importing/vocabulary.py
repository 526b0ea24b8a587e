"""What the name of a column says about its content."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    CONFIG = auto()  # names a configuration
    SETTING = auto()  # one of the variables of a configuration
    SEED = auto()
    REPEAT = auto()  # counts repetitions, of a run or of a cross-validation
    ID = auto()  # numbers runs in some files and configurations in others
    SPLIT = auto()
    PARTITION = auto()
    STREAM = auto()  # the seed of one random stream
    FIDELITY = auto()
    CASE = auto()
    SUBJECT = auto()
    SCORE = auto()
    STATUS = auto()
    OTHER = auto()  # costs, summaries and bookkeeping
    UNKNOWN = auto()


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


UNNAMED = "unnamed score"  # stands in where a file does not say what it measures

_NAMES = {
    Kind.CONFIG: _set(
        "config configuration cfg arch architecture arch_str model method algorithm algo network "
        "net variant system approach candidate genotype setting agent classifier estimator "
        "alg team submission trainer results_file parent_run"
    ),
    Kind.SETTING: _set(
        "lr learning_rate batch_size dropout weight_decay wd momentum optimizer optimiser depth "
        "width layers activation backbone pooling scheduler loss_fn loss_function loss_type "
        "dataset task env environment benchmark"
    ),
    Kind.SEED: _set("seed seeds random_state rng"),
    Kind.REPEAT: _set("repeat repetition rep replicate replication replica"),
    Kind.ID: _set("run trial id index idx name number no experiment exp job uuid row"),
    Kind.SPLIT: _set("split fold cv_fold cv_split data_split kfold k_fold split_seed cv"),
    Kind.PARTITION: _set("partition"),
    Kind.STREAM: _set("init_seed order_seed augment_seed"),
    Kind.FIDELITY: _set(
        "epoch epochs budget fidelity step steps global_step iteration iter training_iteration "
        "timestep timesteps n_resources checkpoint"
    ),
    Kind.CASE: _set("case image scan caseid imageid img"),
    Kind.SUBJECT: _set("subject patient subjectid patientid subj participant"),
    Kind.STATUS: _set("state status"),
}
_KIND_OF_NAME = {name: kind for kind, names in _NAMES.items() for name in names}
_LABEL_SUFFIXES = _set("id ids idx index name no nr num number")
_LOSSES = _set(
    "loss losses error errors err mse rmse mae mape nll logloss perplexity ppl regret hd95 "
    "hausdorff wer fid minimize"
)
_SCORES = _LOSSES | _set(
    "score scores accuracy accuracies acc accs dice dsc iou miou auc auroc f1 performance perf "
    "result results value values reward return objective fitness precision recall bleu rouge map "
    "r2 top1 top5 psnr ssim mcc jaccard nsd"
)
# These are too short or too common to mark a score, but lower is better if one is the score.
_DISTANCES = _set(
    "hd hd95 95hd hd100 ahd hausdorff hausdorff95 hdrfdst hdrfdst95 asd assd masd msd avgdist "
    "avd ravd"
)
_OVERLAPS = _set("dice dsc nsd")
_SHARES = _OVERLAPS | _set(
    "accuracy accuracies acc accs iou miou auc auroc f1 precision recall bleu rouge map top1 top5 "
    "ssim jaccard sensitivity specificity tpr tnr ppv npv ap auprc aupr ndcg mrr cldice pq "
    "success concordance"
)
_AGREEMENTS = _set("r2 mcc kappa correlation pearson spearman")
_SIGNED_GAINS = _AGREEMENTS | _set("reward rewards return returns fitness likelihood")
_GAINS = _SHARES | _SIGNED_GAINS | _set("psnr throughput")
# For these measures the best is 0, and a sign only says to which side the result errs.
_ERRORS = _set("error errors err mse rmse mae mape avd ravd rvd vd bias mbe mpe")
_COSTS = _DISTANCES | _set(
    "distance brier ece cer bpc bpb lpips fpr fnr fdr cost time runtime seconds latency nrmse nmse "
    "nmae rmsle msle smape mase crps bce ce entropy kl kld mre tre"
)
_DERIVED = _set(
    "drop gap delta diff difference change std sd var variance rank minus inverse reduction "
    "decrease improvement"
)
_SUMMARIES = _set("mean avg average median std stdev stddev sd sem var variance min max rank ci")
_BOOKKEEPING = _set(
    "time seconds secs minutes hours duration runtime elapsed walltime date datetime timestamp "
    "created updated flops macs params parameters latency memory note notes comment comments "
    "remark remarks description host hostname user path dir uri url tags commit "
    "gpu device"
)
_TASKS = _set(
    "dataset data_set data ds task env environment benchmark corpus cohort site hospital "
    "center centre domain game problem testset test_set class organ structure region"
)
_PROGRESS = _set(
    "epoch step global_step trainer_global_step iteration iter training_iteration last_epoch "
    "final_epoch current_epoch epochs_completed completed_epochs epochs_trained trained_epochs "
    "epochs_run last_step steps_completed"
)
_SCHEDULED = _set("lr learning_rate momentum weight_decay wd")
_CLASSES = _set("class label organ structure region roi tissue")
_ANATOMY = _set(
    "background foreground liver spleen kidney kidneys pancreas gallbladder esophagus stomach "
    "aorta ivc vein artery vessel vessels adrenal duodenum bladder prostate uterus rectum colon "
    "bowel lung lungs trachea heart atrium ventricle myocardium myo lv rv la ra brain brainstem "
    "hippocampus anterior posterior csf gm wm edema oedema necrosis enhancing wt tc et pz tz "
    "tumor tumour lesion lesions nodule cyst polyp bone femur tibia cartilage muscle fat nucleus "
    "nuclei gland parotid mandible cord disc cup"
)
# These words turn a measure into another measure, and do not name one of its classes.
_QUALIFIERS = _SUMMARIES | _set(
    "train training val valid validation test eval surface soft hard normalized normalised "
    "generalized generalised weighted macro micro global overall total all best last final "
    "distance coefficient coef coeff index mm percent pct"
)
_IMAGE_ENDING = re.compile(r"\.(nii(\.gz)?|nrrd|mh[ad]|dcm|png|jpe?g|tiff?|bmp)$", re.I)
_CASE_NAME = re.compile(r"(case|patient|subject|sub|scan|image|img)[-_ ]?\d", re.I)
_SETTING_PREFIX = re.compile(
    r"(?:params?[._](?!count$|[mk]$)|(?:hp_config|config|hparams?|hp)[./])(?=.)", re.I
)
_METRIC_PREFIX = re.compile(r"(?:metrics|summary)[./](?=.)", re.I)
_ATTRIBUTE_PREFIX = re.compile(r"(?:user_attrs_|tags\.)(?=.)", re.I)
_REPLICATE_KINDS = (Kind.SEED, Kind.REPEAT, Kind.SPLIT, Kind.PARTITION, Kind.STREAM)


@lru_cache(maxsize=16384)
def words(name: str) -> tuple[str, ...]:
    """Lower-case words, whatever separates them; a unit in brackets is a word like any other."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def bare(name: str) -> str:
    """The name without the prefix that an experiment tracker gave it."""
    for prefix in (_SETTING_PREFIX, _METRIC_PREFIX, _ATTRIBUTE_PREFIX):
        if match := prefix.match(name):
            return name[match.end() :]
    return name


def is_declared_setting(name: str) -> bool:
    return bool(_SETTING_PREFIX.match(name))


@lru_cache(maxsize=16384)
def kind_of(name: str) -> Kind:
    plain = _plain_kind(words(bare(name)))
    if plain in _REPLICATE_KINDS:
        return plain
    if is_declared_setting(name):
        return Kind.CONFIG if name.casefold() in ("config.id", "config.name") else Kind.SETTING
    if _METRIC_PREFIX.match(name):
        named = plain in (Kind.FIDELITY, Kind.OTHER) or bare(name).startswith("_")
        return Kind.OTHER if named else Kind.SCORE
    if _ATTRIBUTE_PREFIX.match(name) or name.startswith("system_attrs_"):
        return Kind.OTHER
    return plain


def _plain_kind(parts: tuple[str, ...]) -> Kind:
    if "_".join(parts) in _KIND_OF_NAME:
        return _KIND_OF_NAME["_".join(parts)]
    if len(parts) > 1 and parts[-1] in _LABEL_SUFFIXES and "_".join(parts[:-1]) in _KIND_OF_NAME:
        return _KIND_OF_NAME["_".join(parts[:-1])]
    if not parts or (parts[0] in ("column", "unnamed") and parts[-1].isdecimal()):
        return Kind.ID
    if parts[-1] == "seed":
        return Kind.SEED
    if parts[-2:] == ("batch", "size") and not _SUMMARIES.intersection(parts):
        return Kind.SETTING
    if (_SUMMARIES.intersection(parts) and _is_summary_of_scores(parts)) or (
        _BOOKKEEPING.intersection(parts) and not _SCORES.intersection(parts)
    ):
        return Kind.OTHER
    return Kind.SCORE if _SCORES.intersection(parts) else Kind.UNKNOWN


def _is_summary_of_scores(parts: tuple[str, ...]) -> bool:
    """True of "std" and "mean_acc", but not of "max_depth"."""
    rest = set(parts) - _SUMMARIES - {"dev", "deviation", "standard"}
    return not rest or bool(rest & (_SCORES | _BOOKKEEPING))


def names_a_score(name: str) -> bool:
    return bool(_SCORES.intersection(words(name)))


def lower_is_better(name: str) -> bool | None:
    """None where the name does not show it."""
    parts = _measure_words(name)
    if {"surface", "distance"} <= parts and parts & {"normalized", "normalised"}:
        return False  # it is a share of the surface
    if _is_volume_difference(parts) or ("false" in parts and parts & {"positive", "negative"}):
        return True
    if parts & _DERIVED or words(name)[:1] == ("1",):  # as in "1 - Dice"
        return None
    is_loss, is_gain = bool(parts & (_LOSSES | _ERRORS | _COSTS)), bool(parts & _GAINS)
    if parts & {"neg", "negative", "negated"}:
        # In recall_negative, "negative" names a class.
        return True if "likelihood" in parts else False if is_loss else None
    if is_loss and is_gain:  # dice_loss is a loss, but time_to_accuracy could be either
        return True if parts & _LOSSES else None
    if is_loss or is_gain:
        return is_loss
    rest = set(words(bare(name))) - _QUALIFIERS - {"cv", "dev"}
    return False if rest in ({"score"}, {"scores"}, {"performance"}, {"perf"}) else None


def _measure_words(name: str) -> set[str]:
    """The words of a name, each also without its number: hd for HD99, and ap for AP50."""
    return {form for word in words(name) for form in (word, word.strip("0123456789"))}


def _is_volume_difference(parts: set[str]) -> bool:
    return bool(parts & {"volume", "volumetric", "vol", "area"} and parts & {"diff", "difference"})


def names_an_error(name: str) -> bool:
    """True of errors that count by their size. A loss, or an error's logarithm, may be negative."""
    parts = _measure_words(name)
    return bool(parts & _ERRORS or _is_volume_difference(parts)) and not parts & {"log", "loss"}


def names_a_distance(name: str) -> bool:
    parts = _measure_words(name)
    return bool(parts & (_DISTANCES - _ERRORS)) or {"surface", "distance"} <= parts


def names_an_overlap(name: str) -> bool:
    return bool(_measure_words(name) & {"dice", "dsc", "iou", "jaccard"}) and not lower_is_better(
        name
    )


def names_a_share(name: str) -> bool:
    return bool(_measure_words(name) & _SHARES) and not lower_is_better(name)


def may_be_a_share(name: str) -> bool:
    """True of what people write either as a fraction or as a percentage."""
    return names_a_share(name) or bool(
        _measure_words(name)
        & (_AGREEMENTS | {"score", "performance", "error", "err", "wer", "cer", "mape"})
    )


def may_be_negative(name: str) -> bool:
    return bool(_measure_words(name) & _SIGNED_GAINS)


def is_only_a_measure(text: str) -> bool:
    """True of dsc and val_loss, but not of focal_loss, which may be a model."""
    rest = set(words(text)) - _QUALIFIERS
    return len(rest) == 1 and lower_is_better(text) is not None


def names_a_mask_measure(name: str) -> bool:
    """True of what is measured on one segmented case."""
    return bool((_OVERLAPS | _DISTANCES).intersection(words(name)))


def names_training(name: str) -> bool:
    return bool({"train", "training"} & set(words(name)))


def names_a_label(name: str) -> bool:
    """True of output_dir and run_name, which trackers log among the settings."""
    return bool((_BOOKKEEPING | {"name", "id"}).intersection(words(bare(name))[-1:]))


def names_a_task(name: str) -> bool:
    parts = words(bare(name))
    return "_".join(parts[:-1] if _LABEL_SUFFIXES.intersection(parts[-1:]) else parts) in _TASKS


def sets_a_value(text: str) -> bool:
    """True of lr0.1 and depth=3."""
    name = re.split(r"[\d=]", text)[0]
    return name != text and kind_of(name) is Kind.SETTING and not names_a_task(name)


def names_progress(name: str) -> bool:
    """True of the epoch that a run reached, but not of the epochs that it was to run."""
    return "_".join(words(bare(name))) in _PROGRESS and not is_declared_setting(name)


def names_a_length(name: str) -> bool:
    """True of the epochs that a run was to last, which a sweep may vary."""
    return words(name) in (("epochs",), ("steps",))


def may_follow_a_schedule(name: str) -> bool:
    """True of what a log may give anew at each step, such as a decaying learning rate."""
    return kind_of(name) is Kind.UNKNOWN or "_".join(words(name)) in _SCHEDULED


def kind_of_attribute(name: str) -> Kind | None:
    """The kind of a tag that the user gave to a run, or None if the column is no such tag."""
    if not _ATTRIBUTE_PREFIX.match(name):
        return None
    parts = words(bare(name))
    if {"mlflow", "best", "final", "last"} & {*parts[:1]} and parts[-1] != "name":
        return Kind.OTHER
    # A tag "lr" may hold the rate at which the run ended.
    return Kind.UNKNOWN if "_".join(parts) in _SCHEDULED else _plain_kind(parts)


def names_a_run(name: str) -> bool:
    return words(name)[:1] in (("run",), ("trial",))


def names_a_class(name: str) -> bool:
    parts = words(name)
    return bool(_CLASSES & set(parts[:1])) and set(parts[1:]) <= _LABEL_SUFFIXES


def names_a_measure(word: str) -> bool:
    return word.casefold() in _SCORES | _DISTANCES


def lists_measures(name: str) -> bool:
    """True of a column that says which measure each row holds."""
    return words(name)[:1] in (("metric",), ("measure",), ("tag",), ("key",), ("variable",))


def qualifies_a_measure(word: str) -> bool:
    return word.casefold() in _QUALIFIERS


def is_only_anatomy(text: str) -> bool:
    return is_anatomy(text) and _ANATOMY.issuperset(set(words(text)) - {"left", "right"})


def is_anatomy(text: str) -> bool:
    return bool(_ANATOMY.intersection(words(text)))


def is_case_name(text: str) -> bool:
    return bool(_CASE_NAME.match(text) or _IMAGE_ENDING.search(text))


def is_numbered_name(text: str) -> bool:
    """True of BraTS-GLI-00012-000 and amos_0007, but not of trial_012 or net_007."""
    found = re.match(r"([^\W\d_]+).*\d{3}", text)
    return found is not None and kind_of(found[1]) in (Kind.UNKNOWN, Kind.CASE, Kind.SUBJECT)


def case_of_path(text: str) -> str:
    """The case in an image's path: case_7 for labels/case_7.nii.gz. Other text stays as it is."""
    plain = _IMAGE_ENDING.sub("", text)
    return text if plain == text else re.split(r"[/\\]", plain)[-1]
