"""nasnoise predict"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nasnoise_bench.cli.commands.train import Device, Engine
from nasnoise_bench.cli.output import JsonFlag, notice, print_json, progress_bar
from nasnoise_bench.errors import require_extra
from nasnoise_bench.wording import counted, printable


def register(app: typer.Typer) -> None:
    app.command()(predict)


def predict(
    folder: Annotated[Path, Argument(metavar="MODEL", help="What 'nasnoise train' wrote.")],
    images: Annotated[Path, Argument(help="An image, or a folder of images. No masks are needed.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the masks.")
    ],
    picture: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw some slices with their masks.")
    ] = None,
    shift: Annotated[
        float | None,
        Option(
            help="Add this to the images' values, such as -1024 for CT that is stored without "
            "negative numbers. With 0, images unlike the model's are segmented as they are."
        ),
    ] = None,
    engine: Engine = "auto",
    device: Device = "cpu",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the picture and earlier, unedited predictions.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Segment new images. Each mask has its case's name, and its image's format and geometry.

    Example: nasnoise predict my-model new-scans -o masks --picture masks.png
    """
    require_extra("train", "safetensors", "nibabel")
    from nasnoise_bench.models import load_model, predict_masks

    model = load_model(folder)
    warnings: list[str] = []
    with progress_bar("Checking, then segmenting") as progress:
        masks = predict_masks(
            model,
            images,
            output,
            engine=engine,
            device=device,
            overwrite=overwrite,
            picture=picture,
            shift=shift,
            progress=progress,
            notify=warnings.append,
        )
    for text in warnings:
        notice(f"Warning: {text}")
    if as_json:
        files = {case: list(map(str, paths)) for case, paths in masks.items()}
        labels = {"classes": model.classes, "labels": model.labels, "background": model.background}
        print_json({"path": str(output), "masks": files, **labels, "warnings": warnings})
        return
    names = zip((model.background, *model.labels), ("background", *model.classes), strict=True)
    print(printable(f"Segmented {counted(len(masks), 'case')} into {output}."))
    print(printable(f"Labels: {', '.join(f'{label} = {name}' for label, name in names)}"))
    if picture:
        print(printable(f"Picture: {picture}"))
