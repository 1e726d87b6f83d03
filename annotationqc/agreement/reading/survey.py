from annotationqc.agreement.reading.scheme import GLEASON_NAMES, Scheme


def survey(cases, options, labels_file, progress):
    names = GLEASON_NAMES if options.gleason else {}
    return Scheme(names=names, expected=tuple(names) or None), []
