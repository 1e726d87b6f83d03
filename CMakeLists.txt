cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(AnnotationQC)

# The index reads these as literal text. docs/releasing.md says what to set before submitting.
set(EXTENSION_HOMEPAGE "https://example.org/SlicerAnnotationQC")
set(EXTENSION_ICONURL "https://example.org/SlicerAnnotationQC/main/Resources/AnnotationQC.png")
set(EXTENSION_SCREENSHOTURLS "https://example.org/SlicerAnnotationQC/main/docs/images/landmarks-review.png https://example.org/SlicerAnnotationQC/main/docs/images/agreement-cases.png")
set(EXTENSION_CONTRIBUTORS "The AnnotationQC developers")
set(EXTENSION_DESCRIPTION "Checks the hand-made landmarks and segmentations that algorithms are ranked against: finds suspect landmarks, runs blinded reader studies, and shows where experts disagree.")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

include(Library.cmake)
add_subdirectory(LandmarkQC)
add_subdirectory(AnnotationAgreement)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
